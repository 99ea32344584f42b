/* A battery monitor. The goal is the fuse, which blows after a fault is confirmed at each level. */
#include "chain.h"

static unsigned convert(unsigned channel) {
    REGISTER(0) = channel;
    if (REGISTER(1) & 1) REGISTER(2) = 1; /* overrun */
    return REGISTER(3) & 0xfff;
}

static unsigned sample(unsigned channel) {
    unsigned value = convert(channel);
    if (value == 0xfff) value = convert(channel);
    return value;
}

static unsigned measure(unsigned channel) { return (sample(channel) + sample(channel)) / 2; }

static void balance(void) {
    for (unsigned cell = 0; cell < 3; cell++)
        if (measure(cell) > 3600) REGISTER(4) = cell;
}

static void gauge(void) { REGISTER(5) = measure(4) * measure(5); }

static void isolate(void) {
    REGISTER(6) = 0;
    if (measure(5) > 200) goal();
}

static void derate(void) {
    REGISTER(7) = 1;
    if (measure(6) > 3000) isolate();
    else gauge();
}

static void protect(void) {
    if (measure(5) > 3900) derate();
    else balance();
}

static void charge(void) {
    if (measure(4) < 3300) protect();
    else balance();
}

void step(void) {
    if (measure(7) > 2000) charge();
    else balance();
    gauge();
}
