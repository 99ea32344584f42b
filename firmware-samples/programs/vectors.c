#include <stdint.h>

typedef void (*Handler)(void);
extern uint32_t _sidata[], _sdata[], _edata[], _sbss[], _ebss[], _estack[];
extern Handler _sinit[], _einit[];
int main(void);

void reset(void) {
    volatile uint32_t *to = _sdata;
    for (uint32_t *from = _sidata; to < _edata;) *to++ = *from++;
    for (to = _sbss; to < _ebss;) *to++ = 0;
    for (Handler *constructor = _sinit; constructor < _einit; constructor++) (*constructor)();
    main();
    for (;;) {}
}

void unexpected(void) { for (;;) {} }

#define OPTIONAL __attribute__((weak, alias("unexpected")))
void PendSV_Handler(void) OPTIONAL;
void SysTick_Handler(void) OPTIONAL;
void TIM1_UP_IRQHandler(void) OPTIONAL;
void USART1_IRQHandler(void) OPTIONAL;

__attribute__((section(".vectors"), used))
static const Handler vectors[] = {
    (Handler)_estack, reset, [2 ... 6] = unexpected, [11] = unexpected,
    [14] = PendSV_Handler, SysTick_Handler, [16 ... 40] = unexpected,
    TIM1_UP_IRQHandler, [42 ... 52] = unexpected, USART1_IRQHandler,
};
