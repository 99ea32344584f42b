/* A task switch in PendSV, between tasks on the process stack. */
#include "harness.h"

enum { TASKS = 3, TURNS = 4 };

static uint32_t stacks[TASKS][160] __attribute__((aligned(8)));
static uint32_t *saved[TASKS + 1];
static uint32_t current = TASKS, switches;

/* Under a task's frame lie EXC_RETURN, r4 to r11 and, if it uses the FPU, s16 to s31. */
__attribute__((naked)) void pend_sv(void) {
    ASM("mrs r0, psp\n"
#ifdef __ARM_FP
        "tst lr, #16\n it eq\n vstmdbeq r0!, {s16-s31}\n"
#endif
        "subs r0, #36\n mov r3, lr\n stmia r0!, {r3-r7}\n"
        "mov r4, r8\n mov r5, r9\n mov r6, r10\n mov r7, r11\n stmia r0!, {r4-r7}\n subs r0, #36\n"
        "bl schedule\n"
        "adds r0, #20\n ldmia r0!, {r4-r7}\n mov r8, r4\n mov r9, r5\n mov r10, r6\n mov r11, r7\n"
        "subs r0, #36\n ldmia r0!, {r3-r7}\n adds r0, #16\n"
#ifdef __ARM_FP
        "tst r3, #16\n it eq\n vldmiaeq r0!, {s16-s31}\n"
#endif
        "msr psp, r0\n bx r3");
}

uint32_t *schedule(uint32_t *stack) {
    saved[current] = stack;
    NOTE(stack[0]);
    if (++switches > TASKS * TURNS) finish();
    current = switches % TASKS;
    return saved[current];
}

void handle(uint32_t number, uint32_t *frame, uint32_t exc_return) {
    NOTE(number);
    NOTE(frame);
    NOTE(GET(control));
    ICSR = 1 << 28;
}

static void counter(uint32_t value) {
    for (;; value = value * 7 + 1) {
        NOTE(value);
        NOTE(GET(control));
        ASM("svc 0" ::: "memory");
    }
}

static void averager(uint32_t seed) {
    for (float mean = seed;; mean = mean * 0.75f + 3.5f) {
        NOTE(mean * 1000);
        NOTE(GET(control));
        ASM("svc 0" ::: "memory");
    }
}

int main(void) {
    static uint32_t scratch[64] __attribute__((aligned(8)));
#ifdef __ARM_FP
    CPACR = 15 << 20;
#endif
    SHPR3 = 0x00c00000;
    for (int task = 0; task < TASKS; task++) {
        uint32_t *frame = &stacks[task][160 - 8];
        frame[R0] = 10 + task;
        frame[PC] = (uint32_t)(task ? averager : counter) & ~1;
        frame[XPSR] = 1 << 24;
        saved[task] = frame - 9;
        saved[task][0] = 0xfffffffd;
    }
    SET(psp, &scratch[64]);
    ASM("msr control, %0\n isb\n svc 0" :: "r"(MAINLINE ? 3 : 2) : "memory");
    return 0;
}
