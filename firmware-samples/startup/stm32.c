/* Brings up an STM32 in the order that ST's libraries do: each wait has a timeout on the tick. */
#include "board.h"

#define WITHIN(milliseconds, condition) do { \
    uint32_t start = ticks; \
    while (!(condition)) if (ticks - start > (milliseconds)) unexpected(); \
} while (0)

#if defined stm32f407 || defined stm32f429
#define F4 1
enum { RCC = 0x40023800, FLASH = 0x40023c00, CFGR = RCC + 8, ADC = 0x40012000, UART = 0x40011000, PORT = 0x40020000 };
#elif defined stm32f100 || defined stm32f103
#define F1 1
enum { RCC = 0x40021000, FLASH = 0x40022000, CFGR = RCC + 4, ADC = 0x40012400, UART = 0x40013800, PORT = 0x40010800 };
#elif defined stm32f030
enum { RCC = 0x40021000, FLASH = 0x40022000, CFGR = RCC + 4, ADC = 0x40012400, UART = 0x40013800, PORT = 0x48000000 };
#elif defined stm32l053
enum { RCC = 0x40021000, FLASH = 0x40022000, CFGR = RCC + 12, ADC = 0x40012400, UART = 0x40013800, PORT = 0x50000000 };
#elif defined stm32g071
enum { RCC = 0x40021000, FLASH = 0x40022000, CFGR = RCC + 8, ADC = 0x40012400, UART = 0x40013800, PORT = 0x50000000 };
#else
enum { RCC = 0x40021000, FLASH = 0x40022000, CFGR = RCC + 8, ADC = 0x50000000, UART = 0x40013800, PORT = 0x48000000 };
#endif
enum { PWR = 0x40007000, IWDG = 0x40003000, SPI = 0x40013000, I2C = 0x40005400, TIM6 = 0x40001000 };

CALLED static void run_from_pll(uint32_t wait_states, uint32_t source, uint32_t status_shift) {
    REG(RCC) |= BIT(24);
    WITHIN(2, REG(RCC) & BIT(25));
    REG(FLASH) = (REG(FLASH) & ~7u) | wait_states;
    if ((REG(FLASH) & 7) != wait_states) unexpected();
    REG(CFGR) = (REG(CFGR) & ~3u) | source;
    WITHIN(5000, (REG(CFGR) >> status_shift & 3) == source);
}

static void set_up_clocks(void) {
    REG(RCC) |= BIT(16);
    WITHIN(100, REG(RCC) & BIT(17));
    REG(RCC) &= ~BIT(24);
    WITHIN(2, !(REG(RCC) & BIT(25)));
#if F4
    REG(RCC + 4) = 8 | 336 << 6 | BIT(22) | 7 << 24;
    REG(CFGR) |= 5 << 10 | 4 << 13;
#ifdef stm32f429
    REG(RCC + 4) = 8 | 360 << 6 | BIT(22) | 7 << 24;
    REG(PWR) |= BIT(16);
    WITHIN(1000, REG(PWR + 4) & BIT(16));
    REG(PWR) |= BIT(17);
    WITHIN(1000, REG(PWR + 4) & BIT(17));
#endif
    run_from_pll(5, 2, 2);
#elif defined stm32f103
    REG(CFGR) |= BIT(16) | 7 << 18 | 4 << 8;
    /* The PLL is switched through its bit-band alias. */
    REG(0x42420060) = 1;
    run_from_pll(2, 2, 2);
#elif defined stm32f100
    REG(RCC + 0x2c) = 1;
    REG(CFGR) |= BIT(16) | 4 << 18;
    run_from_pll(0, 2, 2);
#elif defined stm32f030
    REG(CFGR) |= 10 << 18;
    run_from_pll(1, 2, 2);
#elif defined stm32l053
    REG(PWR) = 1 << 11;
    WITHIN(2, !(REG(PWR + 4) & BIT(4)));
    REG(RCC) |= BIT(0);
    WITHIN(2, REG(RCC) & BIT(2));
    REG(CFGR) |= 1 << 18 | 1 << 22;
    run_from_pll(1, 3, 2);
#elif defined stm32g071
    WITHIN(2, !(REG(PWR + 0x14) & BIT(10)));
    REG(RCC + 12) = 2 | 8 << 8 | BIT(28) | 1u << 29;
    run_from_pll(2, 2, 3);
#else
    REG(PWR + 0x80) &= ~BIT(8);
    WITHIN(2, !(REG(PWR + 0x14) & BIT(10)));
    REG(RCC + 12) = 2 | 3 << 4 | 85 << 8 | BIT(24);
    run_from_pll(4, 3, 2);
#endif
}

static void use_peripherals(void) {
#if F1 || F4
#if F1
    REG(ADC + 8) |= BIT(0) | BIT(3);
    WITHIN(10, !(REG(ADC + 8) & BIT(3)));
    REG(ADC + 8) |= BIT(2);
    WITHIN(10, !(REG(ADC + 8) & BIT(2)));
    REG(PORT + 0x10) = BIT(5);
    if (REG(PORT + 0x0c) != BIT(5)) unexpected();
#endif
    WITHIN(10, REG(ADC) & BIT(1));
    REG(UART + 12) = BIT(13) | BIT(3);
    WITHIN(10, REG(UART) & BIT(7));
    REG(UART + 4) = 'a';
    WITHIN(25, !(REG(I2C + 0x18) & BIT(1)));
    REG(I2C) |= BIT(0) | BIT(8);
    WITHIN(25, REG(I2C + 0x14) & BIT(0));
    REG(I2C) |= BIT(9);
    WITHIN(25, !(REG(I2C) & BIT(9)));
#else
    REG(ADC + 8) |= BIT(31);
    WITHIN(2, !(REG(ADC + 8) & BIT(31)));
    REG(ADC + 8) |= BIT(0);
    WITHIN(2, REG(ADC) & BIT(0));
    REG(UART) = BIT(0) | BIT(2) | BIT(3);
    WITHIN(10, (REG(UART + 0x1c) >> 21 & 3) == 3);
    WITHIN(25, !(REG(I2C + 0x18) & BIT(15)));
    REG(I2C + 4) |= BIT(13);
    WITHIN(25, REG(I2C + 0x18) & BIT(1));
    REG(PORT + 0x18) = BIT(5);
    if (REG(PORT + 0x14) != BIT(5)) unexpected();
#endif
    REG(SPI + 12) = 0x9f;
    WITHIN(10, (REG(SPI + 8) & (BIT(0) | BIT(7))) == BIT(0));
#if F4
    REG(0x40026410) &= ~BIT(0);
    WITHIN(5, !(REG(0x40026410) & BIT(0)));
#endif
    REG(IWDG) = 0x5555;
    REG(IWDG + 4) = 4;
    WITHIN(48, REG(IWDG + 12) == 0);
    REG(TIM6 + 0x28) = 71;
    REG(TIM6 + 0x24) = 0;
    REG(TIM6) |= BIT(0);
    AWAIT(REG(TIM6 + 0x24) >= 5000);
}

int main(void) {
    start_tick(8000000);
    set_up_clocks();
    use_peripherals();
    delay(100);
    for (;;) step();
}
