/* Nested menus on a keypad. The goal is the factory reset, five menus down. */
#include "chain.h"

static unsigned scan_row(unsigned row) {
    REGISTER(0) = 1 << row;
    unsigned columns = REGISTER(1);
    if (columns & 1) return 2 * row + 1;
    if (columns & 2) return 2 * row + 2;
    return 0;
}

static unsigned scan(void) {
    for (unsigned row = 0; row < 3; row++) {
        unsigned key = scan_row(row);
        if (key) return key;
    }
    return 0;
}

static unsigned prompt(unsigned screen) {
    REGISTER(2) = screen;
    unsigned key = scan();
    if (key) REGISTER(3) = 1; /* click */
    return key;
}

static void edit(unsigned field) {
    for (unsigned digit = 0; digit < 3; digit++) REGISTER(4 + field) = prompt(10 + field);
}

static void confirm(void) {
    if (prompt(4) == 1) goal();
}

static void service(void) {
    unsigned key = prompt(3);
    if (key == 2) confirm();
    else if (key) edit(3);
}

static void system_menu(void) {
    unsigned key = prompt(2);
    if (key == 4) service();
    else if (key) edit(2);
}

static void settings(void) {
    unsigned key = prompt(1);
    if (key == 3) system_menu();
    else if (key) edit(1);
}

void step(void) {
    unsigned key = prompt(0);
    if (key == 2) settings();
    else if (key) edit(0);
}
