/* The floating-point context across an exception, stacked lazily, at once, or not at all. */
#include "harness.h"

#define FPCCR_BITS 0xc0000001 /* ASPEN, LSPEN and LSPACT */
#define S(n) ({ uint32_t value_; ASM("vmov %0, s" #n : "=r"(value_) :: "memory"); value_; })
#define STATUS() ({ uint32_t value_; ASM("vmrs %0, fpscr" : "=r"(value_) :: "memory"); value_; })

static volatile uint32_t uses_floats;

void handle(uint32_t number, uint32_t *frame, uint32_t exc_return) {
    volatile uint32_t *context = frame;
    int extended = !(exc_return & 16);
    NOTE(exc_return);
    NOTE(frame);
    NOTE(GET(control));
    NOTE(FPCCR & FPCCR_BITS);
    if (extended) NOTE(FPCAR);
    if (extended) NOTE(context[S0 + 15]);
    if (!uses_floats) return;
    ASM("vmov s15, %0\n vmov s16, %0" :: "r"(0xbad) : "memory");
    NOTE(GET(control));
    NOTE(FPCCR & FPCCR_BITS);
    NOTE(STATUS() & 0x07c00000);
    if (extended) NOTE(context[S0 + 15]);
    if (extended) NOTE(context[FPSCR]);
}

static void interrupt(uint32_t fpccr, uint32_t floats, uint32_t mark) {
    FPCCR = fpccr;
    uses_floats = floats;
    SET(control, 0);
    ASM("vmov s15, %0\n vmov s16, %0\n vmsr fpscr, %1\n svc 0"
        :: "r"(mark), "r"(0x80400001) : "memory");
    NOTE(GET(control));
    NOTE(FPCCR & FPCCR_BITS);
    NOTE(S(15));
    NOTE(S(16));
    NOTE(STATUS());
}

int main(void) {
    NOTE(FPCCR & FPCCR_BITS);
    CPACR = 15 << 20;
    FPDSCR = 0x01800000;
    SYNC();
    ASM("svc 0" ::: "memory");
    interrupt(0xc0000000, 0, 1);
    interrupt(0xc0000000, 1, 2);
    interrupt(0x80000000, 0, 3);
    interrupt(0x80000000, 1, 4);
    interrupt(0, 1, 5);
    return 0;
}
