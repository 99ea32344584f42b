/* Programs that note what the core does. The tests compare the notes with QEMU's. */
#include <stdint.h>

#define REG(address) (*(volatile uint32_t *)(address))
#define ISER  REG(0xe000e100)
#define ICER  REG(0xe000e180)
#define ISPR  REG(0xe000e200)
#define ICPR  REG(0xe000e280)
#define IABR  REG(0xe000e300)
#define IPR0  REG(0xe000e400)
#define ICSR  REG(0xe000ed04)
#define VTOR  REG(0xe000ed08)
#define AIRCR REG(0xe000ed0c)
#define CCR   REG(0xe000ed14)
#define SHPR2 REG(0xe000ed1c)
#define SHPR3 REG(0xe000ed20)
#define SHCSR REG(0xe000ed24)
#define CFSR  REG(0xe000ed28)
#define HFSR  REG(0xe000ed2c)
#define BFAR  REG(0xe000ed38)
#define CPACR REG(0xe000ed88)
#define STIR  REG(0xe000ef00)
#define FPCCR REG(0xe000ef34)
#define FPCAR REG(0xe000ef38)
#define FPDSCR REG(0xe000ef3c)
#define MAINLINE (__ARM_ARCH >= 7)

#define ASM(...) __asm volatile(".syntax unified\n" __VA_ARGS__)
#define SYNC() ASM("dsb\n isb" ::: "memory")
#define GET(name) ({ uint32_t value_; ASM("mrs %0, " #name : "=r"(value_)); value_; })
#define SET(name, value) ASM("msr " #name ", %0\n isb" :: "r"(value) : "memory")
#define NOTE(value) note(__LINE__, (uint32_t)(value))

enum { R0, R1, R2, R3, R12, LR, PC, XPSR, S0, FPSCR = S0 + 16 };

void note(uint32_t line, uint32_t value);
void finish(void);
extern const void *const vectors[20];

/* Every exception comes here, unless the program has a `pend_sv` of its own. */
void handle(uint32_t number, uint32_t *frame, uint32_t exc_return);
