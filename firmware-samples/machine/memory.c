/* Code in RAM that is rewritten, unaligned access, bit-banding and a moved vector table. */
#include "harness.h"

void handle(uint32_t number, uint32_t *frame, uint32_t exc_return) { NOTE(number); }

static volatile uint32_t beside_code = 5;

__attribute__((section(".ramcode"), noinline, long_call)) static uint32_t in_ram(uint32_t turns) {
    while (turns--) beside_code = beside_code * 3 + turns;
    return beside_code;
}

static void generated(void) {
    static volatile uint16_t code[6] __attribute__((aligned(4)));
    uint32_t (*function)(uint32_t, volatile void *) = (void *)((uint32_t)code | 1);
    for (uint32_t i = 0; i < 4; i++) {
        code[0] = 0x2000 | (7 + i % 3); /* movs r0, #... */
        code[1] = 0x4770;               /* bx lr */
        SYNC();
        NOTE(function(0, 0));
    }
    /* This one rewrites its own fourth halfword. */
    code[0] = 0x80c8; /* strh r0, [r1, #6] */
    code[1] = 0xf3bf; /* isb */
    code[2] = 0x8f6f;
    code[3] = 0x2000;
    code[4] = 0x4770;
    SYNC();
    for (uint32_t i = 1; i < 4; i++) NOTE(function(0x2000 | i, code));
}

#if MAINLINE
static void unaligned(void) {
    static uint8_t bytes[512] __attribute__((aligned(256)));
    for (uint32_t at = 252; at < 257; at++) {
        uint32_t word, half;
        ASM("str %3, [%2]\n strh %3, [%2, #5]\n ldr %0, [%2, #2]\n ldrsh %1, [%2, #1]"
            : "=&r"(word), "=&r"(half) : "r"(bytes + at), "r"(0x81a2c3e4 * at) : "memory");
        NOTE(word);
        NOTE(half);
    }
}

static void bit_band(void) {
    static volatile uint32_t word = 0x80ff0001;
    volatile uint32_t *bits = (uint32_t *)(0x22000000 + ((uint32_t)&word - 0x20000000) * 32);
    for (int bit = 0; bit < 32; bit += 5) {
        NOTE(bits[bit]);
        bits[bit] = bits[bit] + 0xff;
        *(volatile uint8_t *)&bits[bit + 1] = bit;
        NOTE(word);
    }
}

static void moved(void) { NOTE(GET(ipsr) + 0x100); }

static void move_vectors(void) {
    static const void *volatile table[20] __attribute__((aligned(256)));
    table[11] = moved;
    ASM("svc 0" ::: "memory");
    VTOR = (uint32_t)table;
    SYNC();
    ASM("svc 0" ::: "memory");
}
#endif

int main(void) {
    NOTE(in_ram(10));
    generated();
    NOTE(in_ram(3));
#if MAINLINE
    unaligned();
    bit_band();
    move_vectors();
#endif
    return 0;
}
