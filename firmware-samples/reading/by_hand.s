@ Shapes of code that other compilers and assembly libraries have, for the tests of graphs.
    .syntax unified
    .thumb
    .macro function name
    .balign 4
    .global \name
    .type \name, %function
\name:
    .endm
    .macro cases name
    .irp n, 0, 1, 2
\name\()_\n:
    bx lr
    .endr
    .endm

function main
    bx lr

@ Clang for ARMv6-M: bytes after an `add pc`.
function added
    cmp r0, #2
    bhi added_0
    add r0, pc
    ldrb r0, [r0, #4]
    lsls r0, r0, #1
1:  add pc, r0
    .byte (added_0 - 1b - 4) / 2, (added_1 - 1b - 4) / 2, (added_2 - 1b - 4) / 2, 0
    cases added

@ A match that covers every value has no guard.
function unguarded
    tbb [pc, r0]
1:  .byte (unguarded_0 - 1b) / 2, (unguarded_1 - 1b) / 2, (unguarded_2 - 1b) / 2, 0
    cases unguarded

function loaded
    cmp r0, #3
    bcs loaded_0
    adr r1, 1f
    ldr pc, [r1, r0, lsl #2]
    .balign 4
1:  .word loaded_0 + 1, loaded_1 + 1, loaded_2 + 1, main
    cases loaded

@ A helper that finds the count of cases before the table, and the default after it.
function counted
    movs r3, r0
    bl switch_helper
1:  .byte 2, (counted_0 - 1b) / 2, (counted_1 - 1b) / 2, (counted_2 - 1b) / 2
    cases counted

function switch_helper
    push {r4, r5}
    mov r4, lr
    subs r4, #1
    ldrb r5, [r4]
    cmp r3, r5
    bcc 1f
    mov r3, r5
1:  adds r3, r4, r3
    ldrb r3, [r3, #1]
    lsls r3, r3, #1
    add r3, lr
    pop {r4, r5}
    bx r3

@ Returns its answer in the flags, and leaves r2 alone.
function compare
    cmp r0, r1
    bx lr

function chooser
    push {lr}
    movs r1, #5
    bl compare
chooser_back:
    ite eq
    moveq r0, r2
    movne r0, #0
    pop {pc}

function computed
    bx r0
computed_target:
    adds r0, #1
computed_cut:
    .hword 0xb800
