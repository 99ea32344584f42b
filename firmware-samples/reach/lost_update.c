/* SysTick queues jobs and the main loop takes them. Both change `queued`. */
#define REGISTER(address) (*(volatile unsigned *)(address))
#define ENTRY __attribute__((noipa))

volatile unsigned queued, made, taken, losses;

static void mask(void) { __asm volatile("cpsid i" ::: "memory"); }
static void unmask(void) { __asm volatile("cpsie i" ::: "memory"); }

void tick(void) { queued++; made++; }

ENTRY void lost(void) { losses++; }

static void check(void) {
    mask();
    if (made != queued + taken) lost();
    unmask();
}

/* A tick between the load and the store of `queued` is lost. */
ENTRY void racy(void) {
    if (queued) { queued--; taken++; }
    check();
}

ENTRY void masked(void) {
    mask();
    if (queued) { queued--; taken++; }
    unmask();
    check();
}

__attribute__((section(".vectors"), used)) static void (*const more[12])(void) = { [11] = tick };

int main(void) {
    REGISTER(0xe000e014) = 99999;
    REGISTER(0xe000e010) = 7;
    for (;;) { racy(); masked(); }
}
