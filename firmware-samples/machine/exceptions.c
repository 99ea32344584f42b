/* Priorities, masks, nesting, tail-chaining and the stack frame. */
#include "harness.h"

static volatile uint32_t pend_inside, show_frame;

void handle(uint32_t number, uint32_t *frame, uint32_t exc_return) {
    NOTE(number);
    NOTE(exc_return);
    NOTE(ICSR & (MAINLINE ? 0x1441f9ff : 0x1441f1ff));
#if MAINLINE
    NOTE(IABR << 16 | SHCSR);
#endif
    if (show_frame) {
        NOTE(frame);
        for (int i = R0; i <= XPSR; i++) NOTE(frame[i]);
        frame[R1] += 100;
        frame[XPSR] ^= 0x50000000;
    }
    uint32_t more = pend_inside;
    pend_inside = 0;
    ISPR = more;
    SYNC();
    if (more) NOTE(0x100 + number);
}

static void pend(uint32_t interrupts, uint32_t then) {
    pend_inside = then;
    ISPR = interrupts;
    SYNC();
    NOTE(ISPR);
}

/* Calls the supervisor with known registers, `below` bytes down the stack. */
__attribute__((naked)) static uint32_t call(uint32_t below) {
    ASM("push {r4, lr}\n mov r4, sp\n subs r1, r4, r0\n mov sp, r1\n"
        "movs r1, #1\n movs r2, #2\n movs r3, #3\n mov r12, r2\n mov lr, r3\n cmp r1, r2\n svc 7\n"
        "mrs r0, apsr\n adds r0, r1\n mov r2, sp\n subs r2, r4, r2\n lsls r2, #8\n adds r0, r2\n"
        "mov sp, r4\n pop {r4, pc}");
}

int main(void) {
    IPR0 = 0x404080c0; /* Interrupt 0 is the least urgent; 2 and 3 tie. */
    SHPR2 = 0x80000000;
    SHPR3 = 0x40c00000;
    NOTE(IPR0);
    pend(1, 0); /* Not yet enabled. */
    ICPR = 1;
    ISER = 15;
    NOTE(ICER);
    pend(15, 0);
    pend(1, 4); /* Preempted. */
    pend(4, 1); /* Tail-chained. */
    pend(8, 4); /* An equal priority waits. */

    ASM("cpsid i" ::: "memory");
    ICSR = 1 << 28 | 1 << 26;
    pend(2, 0);
    NOTE(ICSR & 0x1441f000);
    ICSR = 1u << 31; /* NMI ignores the mask. */
    SYNC();
    ASM("wfi\n cpsie i\n isb" ::: "memory");
    ASM("cpsid i" ::: "memory");
    ICSR = 1 << 28 | 1 << 26;
    ICSR = 1 << 27 | 1 << 25;
    ASM("cpsie i\n isb" ::: "memory");

    show_frame = 1;
    NOTE(call(0));
    NOTE(call(4));
#if MAINLINE
    CCR &= ~0x200;
    NOTE(call(4));
    CCR |= 0x200;
    show_frame = 0;

    /* An IT block goes on where it was interrupted. */
    uint32_t sum = 0;
    ASM("cmp %0, #0\n itete eq\n svceq 1\n addne %0, #1\n addeq %0, #2\n addne %0, #4"
        : "+r"(sum) :: "cc", "memory");
    NOTE(sum);

    SET(basepri, 0x80);
    pend(7, 0);
    SET(basepri, 0);
    ASM("cpsid f" ::: "memory");
    pend(4, 0);
    ASM("cpsie f\n isb" ::: "memory");

    AIRCR = 0x600; /* No key, no effect. */
    NOTE(AIRCR);
    AIRCR = 0x05fa0600; /* Only bit 7 preempts. */
    NOTE(AIRCR);
    pend(1, 2);
    pend(1, 4);
    STIR = 3;
    SYNC();
#endif
    return 0;
}
