/* Entering the program and coming back. While it runs, SVC mode's stack pointer points just past
 * the saved status in its struct context, so no other mode needs a stack. */

#define MODE_SVC 0x13
#define PRIVILEGED_MODES 0xf
#define CONTEXT_PC 60
#define CONTEXT_MONITOR_STACK 68
#define VECTOR_UNDEFINED 1

.macro handler index
    srsdb   sp!, #MODE_SVC
    cps     #MODE_SVC
    stmdb   sp, {r0-lr}^
    mov     r0, #\index
    b       exception
.endm

    .syntax unified
    .arm
    .section .text.vectors, "ax"
    .balign 32
    .global vectors
    .hidden vectors
vectors:
    b       .
    b       undefined
    b       supervisor_call
    b       prefetch_abort
    b       data_abort
    b       .
    b       interrupt
    b       .

undefined:
    handler VECTOR_UNDEFINED
supervisor_call:
    handler 2
prefetch_abort:
    handler 3
data_abort:
    handler 4
interrupt:
    handler 6

exception:
    ldr     r1, [sp, #4]
    tst     r1, #PRIVILEGED_MODES
    bne     monitor_exception
    ldr     sp, [sp, #CONTEXT_MONITOR_STACK - CONTEXT_PC]
    pop     {r4-r11, pc}

monitor_exception:
    cmp     r0, #VECTOR_UNDEFINED
    beq     1f
    ldr     r0, [sp]
    mrc     p15, 0, r1, c6, c0, 0   /* DFAR */
    b       restart_monitor
1:  ldr     r0, 3f
    mov     r1, #1
2:  strb    r1, [pc, r0]
    ldr     r0, [sp, #-CONTEXT_PC]
    ldr     r1, [sp, #4 - CONTEXT_PC]
    rfeia   sp!
3:  .word   cpu_skipped_instruction - (2b + 8)

/* Returns the vector's index. */
    .global enter_program
    .type   enter_program, %function
enter_program:
    push    {r4-r11, lr}
    str     sp, [r0, #CONTEXT_MONITOR_STACK]
    add     sp, r0, #CONTEXT_PC
    ldmdb   sp, {r0-lr}^
    nop
    rfeia   sp!
