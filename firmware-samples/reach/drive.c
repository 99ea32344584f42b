/* A motor drive behind an SPI gate driver. The goal is the brake, deep in the handling of a stall. */
#include "chain.h"

static unsigned exchange(unsigned word) {
    if (REGISTER(0) & 4) REGISTER(1) = 0; /* a stale word */
    REGISTER(2) = word;
    return REGISTER(2) & 0xffff;
}

static unsigned read_driver(unsigned address) {
    unsigned reply = exchange(0x8000 | address << 8);
    if (reply & 0x8000) reply = exchange(0);
    return reply & 0xff;
}

static void write_driver(unsigned address, unsigned value) {
    exchange(address << 8 | value);
    if (read_driver(address) != value) REGISTER(3) = address;
}

static void commutate(void) {
    for (unsigned phase = 0; phase < 3; phase++) write_driver(8 + phase, read_driver(phase));
}

static void coast(void) {
    write_driver(7, 0);
    if (read_driver(4) > 40) goal();
}

static void restart(void) {
    write_driver(7, 1);
    if (read_driver(5) & 2) coast();
    else commutate();
}

static void stalled(void) {
    if (read_driver(6) < 90) restart();
    else write_driver(7, 0);
}

static void run(void) {
    if (read_driver(5) & 2) stalled();
    else commutate();
}

void step(void) {
    if (read_driver(3) & 1) run();
    else write_driver(7, 0);
    write_driver(15, 0x5a);
}
