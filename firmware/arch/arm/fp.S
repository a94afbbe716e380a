/* VFP's control registers. The rest of the monitor is built without FP. */

#define FPEXC_ENABLE (1 << 30)

    .syntax unified
    .arm
    .fpu    vfpv2
    .text

/* MVFR1 above MVFR0. */
    .global fp_features
    .type   fp_features, %function
fp_features:
    vmrs    r0, mvfr0
    vmrs    r1, mvfr1
    bx      lr

    .global fp_reset
    .type   fp_reset, %function
fp_reset:
    mov     r0, #FPEXC_ENABLE
    vmsr    fpexc, r0
    mov     r0, #0
    vmsr    fpscr, r0
    bx      lr
