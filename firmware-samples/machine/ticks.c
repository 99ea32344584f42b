/* SysTick, sleep and the cycle counter. QEMU does not keep time, so the tests check these against
   the manual. */
#include "harness.h"

#define SYST_CSR REG(0xe000e010)
#define SYST_RVR REG(0xe000e014)
#define SYST_CVR REG(0xe000e018)

volatile uint32_t ticks, spins, spins_at_ticks, counted[2];

void handle(uint32_t number, uint32_t *frame, uint32_t exc_return) {
    ticks++;
    spins_at_ticks = spins_at_ticks * 31 + spins + frame[PC];
}

static void start(uint32_t period) {
    SYST_RVR = period - 1;
    SYST_CVR = 0;
    SYST_CSR = 7;
}

void sleep_through_ticks(void) {
    start(1000000);
    while (ticks < 1000) ASM("wfi");
    finish();
}

void count_cycles(void) {
    uint32_t first, second, third;
    REG(0xe000edfc) = 1 << 24;
    REG(0xe0001000) |= 1;
    ASM(".balign 4\n ldr.n %0, [%3]\n ldr.n %1, [%3]\n .rept 10\n adds.n %2, #1\n .endr\n ldr.n %2, [%3]"
        : "=&l"(first), "=&l"(second), "=&l"(third) : "l"(0xe0001004) : "cc");
    counted[0] = second - first;
    counted[1] = third - second;
    finish();
}

int main(void) {
    start(997);
    while (ticks < 20) spins += spins % 7 + (SYST_CVR & 1) + 1;
    return 0;
}
