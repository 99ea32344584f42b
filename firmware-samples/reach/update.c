/* A boot loader that reads an update from serial flash. The goal is the roll-back. */
#include "chain.h"

static unsigned fetch(unsigned address) {
    REGISTER(0) = address;
    for (unsigned tries = 0; tries < 2; tries++) {
        if (REGISTER(1) & 1) break;
        REGISTER(2) = 1;
    }
    return REGISTER(3);
}

static unsigned field(unsigned slot, unsigned index) {
    unsigned value = fetch(slot << 16 | index << 2);
    if (value == ~0u) value = fetch(slot << 16 | 0x100 | index << 2); /* the spare header */
    return value;
}

static void copy(unsigned slot) {
    for (unsigned index = 8; index < 12; index++) REGISTER(4) = field(slot, index);
}

static void recover(void) {
    if (field(0, 0) == 0x600d) goal();
    else copy(2);
}

static void verify(void) {
    if (field(1, 4) == field(1, 5)) copy(1);
    else recover();
}

static void check_version(void) {
    if (field(1, 2) > field(0, 2)) verify();
    else copy(0);
}

static void check_header(void) {
    if (field(1, 1) < 0x8000) check_version();
    else copy(0);
}

void step(void) {
    if (field(1, 0) == 0x600d) check_header();
    else copy(0);
}
