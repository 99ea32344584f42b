/* Include this in one file of the firmware (the one that defines any `static` input), and call
 * thumbscrew_play(&thumbscrew_benchmarks[i]) once start-up is over. It needs GCC or Clang.
 * The predicted cycles are for the image that was analysed: linking again can move code. */
#include <stdint.h>

/* Define these before the #include to time an iteration, and to drive the rig. THUMBSCREW_OUTSIDE
 * is told each value that a peripheral or a stub has to give in the next iteration. */
#ifndef THUMBSCREW_BEGIN
#define THUMBSCREW_BEGIN() ((void)0)
#endif
#ifndef THUMBSCREW_END
#define THUMBSCREW_END() ((void)0)
#endif
#ifndef THUMBSCREW_OUTSIDE
#define THUMBSCREW_OUTSIDE(name, read, value) ((void)0)
#endif

enum thumbscrew_kind { THUMBSCREW_BYTE, THUMBSCREW_WORD, THUMBSCREW_RIG, THUMBSCREW_RUN };

struct thumbscrew_input {
    enum thumbscrew_kind kind;
    volatile void *at;
    const void *base; /* Added to the value. For the rig, the input's name. */
    uint32_t value;
    uint32_t mask; /* The bits to set. For the rig, which read this is, from 0. */
};

struct thumbscrew_benchmark {
    const char *name;
    uint64_t cycles;
    uint32_t iterations;
    const struct thumbscrew_input *inputs;
};

/* r0 to r3, eight words on the stack, and s0 to s15. */
static union {
    uint32_t words[28];
    float singles[28];
} thumbscrew_arguments;
