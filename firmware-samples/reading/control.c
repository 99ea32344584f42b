// Control flow of every shape, for the tests of function discovery.
#include <stdint.h>

#define APART __attribute__((noipa))
#define ACTION(n) APART void action##n(void) { sink = n * 0x01010101; }
#define PORT (*(volatile uint32_t *)0x40010810)
#define TEN(x) x x x x x x x x x x

volatile uint32_t sink, source;
const char *volatile message;

ACTION(0) ACTION(1) ACTION(2) ACTION(3) ACTION(4) ACTION(5) ACTION(6) ACTION(7) ACTION(8) ACTION(9)

#define DISPATCH(on, filler) \
    switch (on) { \
    case 10: action0(); sink = 1; break; \
    case 11: action1(); filler sink = 2; break; \
    case 12: action2(); sink = 3; break; \
    case 14: action3(); filler sink = 4; break; \
    case 15: action4(); sink = 5; break; \
    case 16: action5(); sink = 6; break; \
    }

APART void near_cases(int on) { DISPATCH(on, ) }
APART void far_cases(int on) { DISPATCH(on, TEN(TEN(sink = source;))) }
APART void huge_loop(int turns) { while (turns--) { TEN(TEN(TEN(sink = source;))) } action0(); }
APART void looped_cases(int turns) { while (turns--) { DISPATCH(source, ) } }

static void (*const in_flash[])(void) = {action6, action7, action6};
void (*volatile in_ram)(void) = action8;

APART void through_table(unsigned index) { if (index < 3) in_flash[index](); sink = 0; }
APART void only_jumped_to(int x) { PORT = x; }
APART void jumper(int x) { only_jumped_to(x + 1); }
APART void call_back(void (*back)(void)) { back(); sink = 0; }
APART __attribute__((noreturn)) void fail(void) { for (;;) sink = 0; }
APART void checked(int x) { if (x == 0x12345678) fail(); message = "a text that is not code" + 1; }

APART void nested(int rows, int columns) {
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) sink = source;
}

int main(void) {
    near_cases(source);
    far_cases(source);
    looped_cases(source);
    huge_loop(source);
    through_table(source);
    in_ram();
    call_back(action9);
    checked(source);
    nested(source, source);
    jumper(source);
    return 0;
}
