/* Sorting, searching and printing numbers: loads, stores, divides and branches that follow the data. */
#include <stdint.h>

extern volatile uint32_t result;

enum { COUNT = 512 };
static uint32_t keys[COUNT];
static char text[12];

static void sort(uint32_t *low, uint32_t *high) {
    while (low < high) {
        uint32_t pivot = low[(high - low) / 2], *left = low, *right = high;
        while (left <= right) {
            while (*left < pivot) left++;
            while (*right > pivot) right--;
            if (left <= right) {
                uint32_t held = *left;
                *left++ = *right;
                *right-- = held;
            }
        }
        sort(low, right);
        low = left;
    }
}

__attribute__((noinline)) static uint32_t find(uint32_t key) {
    uint32_t low = 0, high = COUNT;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (keys[middle] < key) low = middle + 1; else high = middle;
    }
    return low;
}

__attribute__((noinline)) static uint32_t print(uint32_t value, uint32_t base) {
    uint32_t length = 0;
    do text[length++] = '0' + value % base; while (value /= base);
    return length;
}

void work(void) {
    uint32_t seed = 1, sum = 0;
    for (int turn = 0; turn < 2500; turn++) {
        for (int i = 0; i < COUNT; i++) keys[i] = (seed = seed * 1664525 + 1013904223) >> 8;
        sort(keys, keys + COUNT - 1);
        for (int i = 0; i < COUNT / 2; i++) {
            seed = seed * 1664525 + 1013904223;
            sum = sum * 31 + find(seed >> 8) + print(keys[i], 8 + i % 3) + text[0];
        }
    }
    result = sum;
}
