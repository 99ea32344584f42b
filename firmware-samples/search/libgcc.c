/* Each function is one call of a routine in libgcc, with both operands free. */
#include <stdint.h>

#define CASE __attribute__((noipa))

volatile float real = 1;
volatile uint64_t whole = 1;

CASE float float_add(float a, float b) { return a + b; }
CASE float float_multiply(float a, float b) { return a * b; }
CASE float float_divide(float a, float b) { return a / b; }
CASE uint64_t long_divide(uint64_t a, uint64_t b) { return a / b; }

int main(void) {
    for (;;) {
        real = float_divide(float_multiply(float_add(real, real), real), real);
        whole = long_divide(whole, whole);
    }
}
