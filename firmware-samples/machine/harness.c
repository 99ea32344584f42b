#include "harness.h"

extern uint32_t _sidata[], _sdata[], _edata[], _sbss[], _ebss[], _estack[];
int main(void);

char notes[8192];
static uint32_t length;

static void digits(uint32_t value, uint32_t base, int count, char after) {
    for (int i = count; i--; value /= base) notes[length + i] = "0123456789abcdef"[value % base];
    length += count;
    notes[length++] = after;
}

void note(uint32_t line, uint32_t value) {
    if (length + 14 > sizeof notes) finish();
    digits(line, 10, 3, ' ');
    digits(value, 16, 8, '\n');
}

/* Prints the notes and exits, by semihosting. */
__attribute__((naked, noinline)) void finish(void) {
    ASM("movs r0, #4\n ldr r1, =notes\n bkpt 0xab\n"
        "movs r0, #0x18\n ldr r1, =0x20026\n bkpt 0xab\n .ltorg");
}

void reset(void) {
    volatile uint32_t *to = _sdata;
    for (uint32_t *from = _sidata; to < _edata;) *to++ = *from++;
    for (to = _sbss; to < _ebss;) *to++ = 0;
    main();
    finish();
}

__attribute__((naked)) static void any(void) {
    ASM("mov r2, lr\n mrs r1, msp\n lsls r0, r2, #29\n bpl 1f\n mrs r1, psp\n"
        "1: mrs r0, ipsr\n ldr r3, =handle\n bx r3\n .ltorg");
}

void pend_sv(void) __attribute__((weak, alias("any")));

__attribute__((section(".vectors"), used)) const void *const vectors[20] = {
    _estack, reset, any, any, any, any, any, 0, 0, 0, 0, any, 0, 0, pend_sv, any,
    any, any, any, any,
};
