/* A handler for each kind of finding. With -DMENDED it is its own twin, which has none.
   -DONLY=NAME leaves just one. */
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

#ifdef ONLY
#define ENABLED 1
#else
#define ENABLED 0x7ff
#endif

uint32_t words[8];
uint8_t bytes[8];

APART static void await(void) {
    for (uint32_t left = 20; !(STATUS & 1) && CHOOSE(1, left); left--) {}
}

void waits(void) {
    await();
    OUTPUT = 1;
}

void loops(void) {
    for (uint32_t left = 4; DATA != 7 && CHOOSE(1, left); left--) ((volatile uint32_t *)words)[0]++;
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

void spills(void) { bytes[DATA & CHOOSE(2047, 7)] = 1; }

APART static void descend(uint32_t left) {
    if (DATA != 7 && CHOOSE(1, left)) descend(left - 1);
    OUTPUT = 4;
}

void recurses(void) { descend(3); }

void hangs(void) {
    if (DATA == 5)
        do OUTPUT = 5;
        while (CHOOSE(1, 0));
}

void traps(void) {
    if (DATA == 6) CHOOSE(__builtin_trap(), (void)(OUTPUT = 6));
}

void resets(void) {
    if (DATA == 8) REGISTER(0xe000ed0c) = CHOOSE(0x05fa0004, 0x05fa0000);
}

int main(void) {
    REGISTER(0xe000e100) = ENABLED;
    for (;;) OUTPUT = 0;
}

__attribute__((section(".vectors"), used))
static void (*const vectors[])(void) = {
#ifdef ONLY
    [12] = ONLY,
#else
    [12] = waits, loops, divides, misaligns, strays, overflows, spills, recurses, hangs, traps, resets,
#endif
};
