/* What the samples with deep call chains share. Every read of a register is a fresh input. */
#define REGISTER(index) (*(volatile unsigned *)(0x40000000 + 4 * (index)))

volatile unsigned reached;

__attribute__((noipa)) void goal(void) { reached = 1; }
void step(void);

int main(void) {
    for (;;) step();
}
