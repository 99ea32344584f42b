// An oven on an STM32F103: constructors, virtual calls, a polled ADC and a soft-float PID.
#include "chip.h"

#define ADC_SR REGISTER(0x40012400)
#define ADC_CR2 REGISTER(0x40012408)
#define ADC_DR REGISTER(0x4001244c)
#define GPIOA_ODR REGISTER(0x4001080c)

volatile uint32_t milliseconds;
extern "C" void SysTick_Handler() { milliseconds = milliseconds + 1; }

__attribute__((noinline)) void delay(uint32_t time) {
    for (uint32_t began = milliseconds; milliseconds - began < time;) {}
}

struct Thermometer {
    float scale, history[4];
    uint8_t next;

    __attribute__((noinline)) float read() {
        ADC_CR2 |= 1;
        while (!(ADC_SR & 2)) {}
        history[next++ % 4] = (ADC_DR & 0xfff) * scale;
        return (history[0] + history[1] + history[2] + history[3]) / 4;
    }
};

struct Law {
    virtual float power(float error) = 0;
};

struct OnOff : Law {
    float power(float error) override { return error > 0 ? 1 : 0; }
};

struct Pid : Law {
    float kp, ki, kd, integral = 0, last = 0;
    Pid(float p, float i, float d) : kp(p), ki(i), kd(d) {}

    float power(float error) override {
        integral += ki * error;
        if (integral > 1) integral = 1;
        if (integral < 0) integral = 0;
        float change = error - last;
        last = error;
        return kp * error + integral + kd * change;
    }
};

enum class Phase : uint8_t { Preheat, Hold, Fault };

struct Oven {
    Law *law;
    Phase phase;
    bool heating;
    uint32_t switched_at;
    void step();
};

volatile float tuning = 0.05f;
float setpoint = 180;
Thermometer thermometer = { 0.1f, {}, 0 };
OnOff on_off;
Pid pid(tuning, tuning / 50, tuning * 4);
Oven oven = { &on_off, Phase::Preheat, false, 0 };

__attribute__((noipa)) void Oven::step() {
    float error = setpoint - thermometer.read();
    if (error < -60) phase = Phase::Fault;
    if (phase == Phase::Preheat && error < 20) {
        phase = Phase::Hold;
        law = &pid;
    }
    bool wanted = phase != Phase::Fault && law->power(error) > 0.5f;
    if (wanted != heating && milliseconds - switched_at >= 100) {
        heating = wanted;
        switched_at = milliseconds;
        GPIOA_ODR = wanted;
        delay(2); // the relay's contacts settle
    }
}

extern "C" int main() {
    start_f103();
    ADC_CR2 = 1;
    for (;;) {
        oven.step();
        delay(10);
    }
}
