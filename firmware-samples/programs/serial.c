/* A framed serial protocol on an STM32F103. A handler fills a ring, and two tasks share the core.
 * A frame is 0x7e, a command, an argument, and the CRC-8 (polynomial 7) of those two. */
#include "chip.h"

#define USART_SR REGISTER(0x40013800)
#define USART_DR REGISTER(0x40013804)
#define USART_CR1 REGISTER(0x4001380c)
#define GPIOA_ODR REGISTER(0x4001080c)
#define APART __attribute__((noipa))

volatile uint8_t ring[16], head;
volatile uint32_t ticks;
uint8_t tail, frame[4], filled, registers[8];
volatile uint8_t brightness;
uint32_t served;

void USART1_IRQHandler(void) {
    if (!(USART_SR & 1u << 5)) return;
    ring[head % 16] = USART_DR;
    head = (head + 1) % 16;
}

APART static uint8_t crc8(const uint8_t *bytes, int count) {
    uint8_t crc = 0;
    while (count--) {
        crc ^= *bytes++;
        for (int bit = 0; bit < 8; bit++) crc = crc & 0x80 ? crc << 1 ^ 7 : crc << 1;
    }
    return crc;
}

APART static void send(uint8_t byte) {
    while (!(USART_SR & 1u << 7)) {}
    USART_DR = byte;
}

APART static void serve(uint8_t command, uint8_t argument) {
    served++;
    if (command == 'b') brightness = argument;
    if (command == 'w') registers[argument >> 5] = argument & 31;
    if (command == 'r') {
        for (int i = 0; i < 8; i++) send(registers[i]);
        send(crc8(registers, 8));
    }
}

APART void poll(void) {
    for (int taken = 0; taken < 4 && tail != head; taken++) {
        uint8_t byte = ring[tail % 16];
        tail = (tail + 1) % 16;
        if (filled == 0 && byte != 0x7e) continue;
        frame[filled % 4] = byte;
        if (++filled < 4) continue;
        filled = 0;
        if (crc8(frame + 1, 2) == frame[3]) serve(frame[1], frame[2]);
    }
}

APART static void yield(void) { ICSR = 1u << 28; }

static void protocol_task(void) {
    for (;;) {
        poll();
        yield();
    }
}

/* `level` lives in a register from one turn to the next. */
static void lamp_task(void) {
    for (uint32_t level = 0;; yield()) {
        __asm volatile(".global lamp_turn\nlamp_turn:");
        if (level < brightness) level++;
        if (level > brightness) level--;
        for (uint32_t pulse = 0; pulse < level % 8; pulse++) GPIOA_ODR = pulse & 1;
    }
}

static uint32_t stacks[2][64] __attribute__((aligned(8)));
uint32_t *suspended[2], running;

void SysTick_Handler(void) {
    ticks++;
    yield();
}

__attribute__((used)) uint32_t *next_task(uint32_t *stack) {
    if (stack) suspended[running] = stack;
    running ^= 1;
    return suspended[running];
}

__attribute__((naked)) void PendSV_Handler(void) {
    __asm volatile("mrs r0, psp\n cbz r0, 1f\n stmdb r0!, {r4-r11}\n"
                   "1: bl next_task\n ldmia r0!, {r4-r11}\n msr psp, r0\n mvn lr, #2\n bx lr");
}

static void create(int task, void (*body)(void)) {
    uint32_t *top = stacks[task] + 64;
    top[-1] = 1u << 24;
    top[-2] = (uint32_t)body & ~1u;
    suspended[task] = top - 16;
}

int main(void) {
    create(0, protocol_task);
    create(1, lamp_task);
    __asm volatile("msr psp, %0" ::"r"(0) : "memory");
    SHPR3 = 0xffu << 16;
    USART_CR1 = 1u << 13 | 1u << 5 | 3u << 2;
    enable_interrupt(37);
    start_f103();
    yield();
    for (;;) {}
}
