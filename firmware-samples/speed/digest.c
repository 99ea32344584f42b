/* A table CRC, an add-rotate-xor mixer and an FIR filter: long blocks and tight loops. */
#include <stdint.h>

extern volatile uint32_t result;

enum { BYTES = 1024, TAPS = 16 };
static const int16_t taps[TAPS] = {-3, 8, -21, 45, -90, 170, -350, 1265, 1265, -350, 170, -90, 45, -21, 8, -3};
static uint32_t table[256], words[BYTES / 4];

static uint32_t rotate(uint32_t x, int by) { return x << by | x >> (32 - by); }

__attribute__((noinline)) static uint32_t crc(const uint8_t *bytes, uint32_t sum) {
    for (int i = 0; i < BYTES; i++) sum = table[(sum ^ bytes[i]) & 255] ^ sum >> 8;
    return sum;
}

__attribute__((noinline)) static void mix(uint32_t key) {
    for (uint32_t *w = words; w < words + BYTES / 4; w += 4) {
        uint32_t a = w[0] + key, b = w[1], c = w[2], d = w[3];
        for (int round = 0; round < 10; round++) {
            a += b, d = rotate(d ^ a, 16), c += d, b = rotate(b ^ c, 12);
            a += b, d = rotate(d ^ a, 8), c += d, b = rotate(b ^ c, 7);
        }
        w[0] = a, w[1] = b, w[2] = c, w[3] = key = d;
    }
}

__attribute__((noinline)) static void filter(int8_t *samples) {
    for (int i = 0; i < BYTES / 8; i++) {
        int32_t sum = 0;
        for (int tap = 0; tap < TAPS; tap++) sum += samples[i + tap] * taps[tap];
        samples[i] = sum >> 11;
    }
}

void work(void) {
    for (uint32_t i = 0; i < 256; i++) {
        uint32_t x = i;
        for (int bit = 0; bit < 8; bit++) x = x >> 1 ^ (x & 1 ? 0xedb88320 : 0);
        table[i] = x;
    }
    uint32_t sum = 1;
    for (int turn = 0; turn < 10000; turn++) {
        mix(sum);
        filter((int8_t *)words);
        sum = crc((uint8_t *)words, sum);
    }
    result = sum;
}
