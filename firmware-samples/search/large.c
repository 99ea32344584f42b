/* `wide` and `sort16` of ../cases/single.c, grown. */
#include <stdint.h>

#define CASE __attribute__((noipa))
#define WORDS 10
#define SAMPLES 50

volatile uint32_t sink;
uint32_t left[WORDS], right[WORDS];
int32_t samples[SAMPLES];

static inline __attribute__((always_inline)) void work(int units) {
#pragma GCC unroll 8
    for (int i = 0; i < units; i++) sink = sink + 1;
}

/* 2^640 paths. */
CASE void wide320(void) {
    for (int word = 0; word < WORDS; word++) {
        uint32_t a = left[word], b = right[word];
        for (int i = 0; i < 32; i++) {
            if (a >> i & 1) work(3);
            if (b >> i & 1) work(1);
            if (!((a | b) >> i & 1)) work(5);
        }
    }
}

/* 50! paths. */
CASE void sort50(void) {
    for (int i = 1; i < SAMPLES; i++) {
        int32_t value = samples[i];
        int j = i;
        for (; j > 0 && samples[j - 1] > value; j--) samples[j] = samples[j - 1];
        samples[j] = value;
    }
}

int main(void) {
    for (;;) {
        wide320();
        sort50();
        left[sink % WORDS] = right[sink % WORDS] = samples[sink % SAMPLES] = sink;
    }
}
