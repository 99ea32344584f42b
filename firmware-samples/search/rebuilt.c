/* Two controllers of three stages, for tools/bench-rebuild. CHANGE picks the one function that differs. */
#include <stdint.h>

#define STAGE __attribute__((noipa))
#define PORT(index) (((volatile int32_t *)0x40000000)[index])

enum { NONE, ELSEWHERE, FIRST_STAGE, LAST_STAGE };

static float filtered, integral;
static int32_t speed, sum;

STAGE static float smooth(int16_t reading) {
    filtered = 0.75f * filtered + (CHANGE == FIRST_STAGE ? 0.0125f : 0.025f) * reading;
    return filtered;
}

STAGE static float regulate(float error) {
    integral += error;
    return 1.7f * error + integral;
}

STAGE static int32_t scale(float effort) {
    if (CHANGE == LAST_STAGE && effort < 0) return 0;
    return effort > 100 ? 1000 : (int32_t)(effort * 10);
}

STAGE void heat(int16_t reading) { PORT(1) = scale(regulate(60 - smooth(reading))); }

STAGE static int32_t measure(uint32_t period) {
    speed = (CHANGE == FIRST_STAGE ? 48000000u : 60000000u) / (period | 1);
    return speed;
}

STAGE static int32_t correct(int32_t error, uint16_t supply) {
    sum += error;
    return (13 * error + sum / 64) / (supply + 1);
}

STAGE static int32_t shape(int32_t effort, uint16_t top) {
    if (CHANGE == LAST_STAGE && effort < 0) return 0;
    return effort % (top + 1);
}

STAGE void spin(uint32_t period, uint16_t supply, uint16_t top) {
    PORT(2) = shape(correct(3000 - measure(period), supply), top);
}

STAGE static void report(void) {
    PORT(3) = speed;
    if (CHANGE == ELSEWHERE) PORT(4) = sum ^ speed;
}

int main(void) {
    for (;;) {
        heat(PORT(0));
        spin(PORT(0), PORT(0), PORT(0));
        report();
    }
}
