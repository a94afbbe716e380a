/* Executes exactly INSTRUCTIONS instructions, its exit call included. A multiple of 1000. */
#define PASSES (INSTRUCTIONS / 1000 - 1)

    .global _start
    .type   _start, %function
_start:
#ifdef __aarch64__
    ldr     x1, =PASSES
1:  .rept   998
    nop
    .endr
    subs    x1, x1, #1
    b.ne    1b
    .rept   996
    nop
    .endr
    mov     x0, #0
    mov     x8, #93
    svc     #0
#else
    .arm
    movw    r1, #(PASSES & 0xffff)
    movt    r1, #(PASSES >> 16)
1:  .rept   998
    nop
    .endr
    subs    r1, r1, #1
    bne     1b
    .rept   995
    nop
    .endr
    mov     r0, #0
    mov     r7, #1
    svc     #0
#endif
