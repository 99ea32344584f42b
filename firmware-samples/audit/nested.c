/* Handlers at two priorities, with stacks, critical sections and a secret. -DGROWN makes one dearer. */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define DATA REGISTER(0x40001004)
#define OUTPUT REGISTER(0x40002000)
#define APART __attribute__((noinline))

#ifdef GROWN
#define WORDS 24
#else
#define WORDS 8
#endif

uint8_t key[4];

APART static uint32_t descend(uint32_t depth) {
    volatile uint32_t frame[WORDS];
    frame[0] = depth;
    for (int i = 1; i < WORDS; i++) frame[i] = 0;
    return depth ? descend(depth - 1) + frame[0] : 0;
}

void deep(void) { OUTPUT = descend(DATA & 3); }

/* The longer section is twelve one-cycle instructions. */
void masks(void) {
    __asm volatile("cpsid i; nop; nop; cpsie i; .rept 30; nop; .endr");
    if (DATA == 5) __asm volatile("cpsid i; .rept 12; nop; .endr; cpsie i");
}

void leaks(void) {
    uint32_t guess = DATA;
    for (int i = 0; i < 4; i++, guess >>= 8)
        if (key[i] != (uint8_t)guess) return;
    OUTPUT = 1;
}

void keeps(void) {
    uint32_t guess = DATA, wrong = 0;
    for (int i = 0; i < 4; i++, guess >>= 8) wrong |= key[i] ^ (uint8_t)guess;
    OUTPUT = wrong;
}

void unused(void) { OUTPUT = descend(5); }

int main(void) {
    REGISTER(0xe000e400) = 0x40408080;
    REGISTER(0xe000e100) = 0xf;
    for (;;) OUTPUT = descend(DATA & 1);
}

__attribute__((section(".vectors"), used))
static void (*const vectors[])(void) = {[12] = deep, masks, leaks, keeps, unused};
