/* A Modbus slave that parses as it receives. The goal is a write of the key to a locked register. */
#include "chain.h"

static unsigned errors;

static unsigned receive(void) {
    unsigned status = REGISTER(0);
    if (status & 2) errors++; /* framing */
    if (status & 8) REGISTER(2) = 8; /* overrun */
    return REGISTER(1) & 0xff;
}

static unsigned receive_word(void) {
    unsigned high = receive();
    return high << 8 | receive();
}

static void discard(unsigned count) {
    while (count--) receive();
}

static void read_registers(void) {
    REGISTER(3) = receive_word();
    REGISTER(4) = receive_word();
}

static void unlock(void) {
    if (receive_word() == 0xa55a) goal();
}

static void write_register(void) {
    if (receive_word() == 0x0100) unlock();
    else REGISTER(5) = receive_word();
}

static void dispatch(void) {
    unsigned function = receive();
    if (function == 3) read_registers();
    else if (function == 6) write_register();
    else discard(4);
}

static void frame(void) {
    if (receive() == 17) dispatch();
    else discard(5);
    REGISTER(6) = receive_word();
}

void step(void) {
    if (REGISTER(0) & 1) frame();
    REGISTER(7) = errors;
}
