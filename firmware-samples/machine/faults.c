/* Which exception each fault takes, and what the status registers say. */
#include "harness.h"

static volatile uint32_t resume;

void handle(uint32_t number, uint32_t *frame, uint32_t exc_return) {
    NOTE(number);
    NOTE(frame[PC]);
#if MAINLINE
    NOTE(CFSR);
    NOTE(HFSR);
    if (CFSR & 0x8000) NOTE(BFAR);
    CFSR = CFSR;
    HFSR = HFSR;
#endif
    SET(control, 0);
    frame[PC] = resume;
    frame[XPSR] |= 1 << 24;
}

#define TRY(code, operand) \
    ASM("adr r3, 1f\n str r3, [%1]\n" code "\n .balign 4\n 1:" \
        :: "l"(operand), "l"(&resume) : "r2", "r3", "cc", "memory")

static void provoke(void) {
    static uint32_t words[4];
    TRY("udf #1", 0);
    TRY("mov r2, %0\n ldm r2, {r2, r3}", (char *)words + 2);
    TRY("bx %0", 0x100);
    TRY("cpsid i\n svc 0", 0);
    ASM("cpsie i");
#if MAINLINE
    TRY("ldr r2, [%0]", 0xd0000000);
    TRY("ldrd r2, r3, [%0]", (char *)words + 2);
    TRY("udiv r2, %0, %0", 0);
    TRY("movs r2, #1\n msr control, r2\n isb\n ldr r2, [%0]", &VTOR);
    CCR |= 0x18;
    TRY("udiv r2, %0, %0", 0);
    TRY("strh r2, [%0]", (char *)words + 1);
    CCR &= ~0x18;
#else
    TRY("ldr r2, [%0]", (char *)words + 2);
    TRY("strh r2, [%0]", (char *)words + 1);
#endif
#ifdef __ARM_FP
    TRY("vmov s0, %0", 0);
#endif
}

int main(void) {
    provoke();
#if MAINLINE
    SHCSR = 7 << 16;
    provoke();
#endif
    return 0;
}
