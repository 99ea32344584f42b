#include <stdint.h>

void work(void);

/* What `work` computed, for comparing emulators. */
volatile uint32_t result;

int main(void) {
    work();
    return 0;
}
