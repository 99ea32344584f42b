/* Field-oriented current control on an STM32F407, in the PWM timer's handler, with the FPU. */
#include "chip.h"
#include <stdbool.h>

#define TIM1_SR REGISTER(0x40010010)
#define TIM1_CCR(phase) REGISTER(0x40010034 + 4 * (phase))
#define TIM1_BDTR REGISTER(0x40010044)
#define ENCODER REGISTER(0x40000424)
#define ADC_JDR(rank) REGISTER(0x4001203c + 4 * (rank))
#define THROTTLE REGISTER(0x4001214c)
#define PERIOD 4000

typedef struct { float kp, ki, integral; } Regulator;

struct {
    Regulator flux, torque;
    float wanted, most_volts;
    bool tripped;
} motor = { { 0.4f, 0.02f, 0 }, { 0.4f, 0.02f, 0 }, 0, 0.5f, false };

static const float quarter_wave[9] = { 0, 0.1951f, 0.3827f, 0.5556f, 0.7071f, 0.8315f, 0.9239f, 0.9808f, 1 };

/* A turn is 1024 steps. */
static float sine(uint32_t angle) {
    uint32_t within = angle & 256 ? 255 - (angle & 255) : angle & 255;
    float low = quarter_wave[within / 32], high = quarter_wave[within / 32 + 1];
    float value = low + (high - low) * (within % 32) / 32;
    return angle & 512 ? -value : value;
}

__attribute__((noipa)) float regulate(Regulator *regulator, float error) {
    float output = regulator->kp * error + regulator->integral;
    if (output > -1 && output < 1) regulator->integral += regulator->ki * error;
    return output;
}

static float amperes(int rank) { return ((int)(ADC_JDR(rank) & 0xfff) - 2048) * 0.01f; }

void TIM1_UP_IRQHandler(void) {
    TIM1_SR = ~1u;
    float a = amperes(0), b = amperes(1);
    if (motor.tripped || __builtin_fabsf(a) > 18 || __builtin_fabsf(b) > 18) {
        motor.tripped = true;
        TIM1_BDTR = 0;
        return;
    }
    uint32_t angle = ENCODER;
    float sin = sine(angle), cos = sine(angle + 256), beta = (a + 2 * b) * 0.57735f;
    float d = regulate(&motor.flux, -(a * cos + beta * sin));
    float q = regulate(&motor.torque, motor.wanted - (beta * cos - a * sin));
    float squared = d * d + q * q;
    if (squared > motor.most_volts * motor.most_volts) {
        float scale = motor.most_volts / __builtin_sqrtf(squared);
        d *= scale;
        q *= scale;
    }
    float x = d * cos - q * sin, y = (d * sin + q * cos) * 0.866f;
    float volts[3] = { x, y - x / 2, -y - x / 2 };
    for (int phase = 0; phase < 3; phase++) TIM1_CCR(phase) = (0.5f + volts[phase]) * PERIOD;
}

__attribute__((noinline)) static void follow_throttle(void) { motor.wanted = (THROTTLE & 0xfff) * 0.004f; }

int main(void) {
    CPACR = 0xfu << 20;
    TIM1_BDTR = 1u << 15;
    enable_interrupt(25);
    for (;;) {
        follow_throttle();
        __asm volatile("wfi" ::: "memory");
    }
}
