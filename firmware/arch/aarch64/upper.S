/* Between EL1 and the level that U-Boot runs at. Both ways, the stack and the caller stay the same. */

#define EL1_ALL_MASKED 0x3c5

.macro drop level
    .global drop_from_\level
drop_from_\level:
    mov     x0, sp
    msr     sp_el1, x0
    mov     x0, #EL1_ALL_MASKED
    msr     spsr_\level, x0
    msr     elr_\level, x30
    eret
.endm

    .section .text.upper, "ax"
    .balign 0x800
    .global upper_vectors
    .hidden upper_vectors
upper_vectors:
    /* Only one vector is ever used, so code lives in the others. */
    drop    el2
    drop    el3

    .global rise
rise:
    mov     x16, x30
    mov     w17, w0
    tbz     w1, #0, 1f
    bl      flush_data_caches
1:  mov     x0, sp
    tbnz    w17, #0, 2f
    hvc     #0
2:  smc     #0

    .org    0x400
    mov     sp, x0
    ret     x16
