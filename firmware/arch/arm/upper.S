/* Between SVC and Hyp mode. Both ways, the stack and the caller stay the same. */

#define SVC_ALL_MASKED 0x1d3

    .syntax unified
    .arm
    .arch   armv7-a
    .arch_extension virt
    .section .text.upper, "ax"
    .balign 32
    .global upper_vectors
    .hidden upper_vectors
upper_vectors:
    .rept   5
    b       .
    .endr
    mov     sp, r0
    bx      r1

    .global drop_from_hyp
    .type   drop_from_hyp, %function
drop_from_hyp:
    mov     r0, sp
    msr     sp_svc, r0
    msr     elr_hyp, lr
    ldr     r0, =SVC_ALL_MASKED
    msr     spsr_cxsf, r0
    eret

    .global rise
    .type   rise, %function
rise:
    push    {r4, lr}
    cmp     r0, #0
    blne    flush_data_caches
    pop     {r4, lr}
    mov     r0, sp
    mov     r1, lr
    hvc     #0
