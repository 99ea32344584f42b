/* A handler for each kind of finding. With -DMENDED it is its own twin, which has none. */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define STATUS REGISTER(0x40001000)
#define DATA REGISTER(0x40001004)
#define OUTPUT REGISTER(0x40002000)
#define APART __attribute__((noinline))

#ifdef MENDED
#define CHOOSE(faulty, mended) (mended)
#else
#define CHOOSE(faulty, mended) (faulty)
#endif

uint32_t words[8];

APART static void await(void) {
    for (uint32_t left = 20; !(STATUS & 1) && CHOOSE(1, left); left--) {}
}

void waits(void) {
    await();
    OUTPUT = 1;
}

void loops(void) {
    for (uint32_t left = 4; DATA != 7 && CHOOSE(1, left); left--) OUTPUT = 2;
}

void divides(void) { OUTPUT = 1000 / CHOOSE(DATA & 15, (DATA & 15) + 1); }

void misaligns(void) { OUTPUT = REGISTER((uintptr_t)words + (DATA & CHOOSE(7, 4))); }

/* A bare core has something at every address, so this one needs a chip. */
void strays(void) {
    if (DATA == 99) OUTPUT = REGISTER(CHOOSE(0x30000000, 0x20000004));
}

APART static void fill(volatile uint8_t *buffer) { buffer[DATA & CHOOSE(31, 7)] = 0x55; }

void overflows(void) {
    volatile uint8_t buffer[8];
    fill(buffer);
    OUTPUT = 3;
}

int main(void) {
    REGISTER(0xe000e100) = 0x3f;
    for (;;) OUTPUT = 0;
}

__attribute__((section(".vectors"), used))
static void (*const vectors[])(void) = {[12] = waits, loops, divides, misaligns, strays, overflows};
