/* What the programs share: the core's registers, and an STM32F103's clock set-up. */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYST_CSR REGISTER(0xe000e010)
#define SYST_RVR REGISTER(0xe000e014)
#define ICSR REGISTER(0xe000ed04)
#define SHPR3 REGISTER(0xe000ed20)
#define CPACR REGISTER(0xe000ed88)

static inline void enable_interrupt(int number) { REGISTER(0xe000e100 + number / 32 * 4) = 1u << number % 32; }

/* 64 MHz from the internal oscillator, two wait states, and a tick each millisecond. */
static inline void start_f103(void) {
    REGISTER(0x40022000) = 0x12;
    REGISTER(0x40021004) = 14u << 18 | 4u << 8;
    REGISTER(0x40021000) |= 1u << 24;
    while (!(REGISTER(0x40021000) & 1u << 25)) {}
    REGISTER(0x40021004) |= 2;
    while ((REGISTER(0x40021004) >> 2 & 3) != 2) {}
    SYST_RVR = 64000 - 1;
    SYST_CSR = 7;
}
