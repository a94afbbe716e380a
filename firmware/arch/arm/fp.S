/* VFP's registers. The rest of the monitor is built without FP. */

#define FPEXC_ENABLE (1 << 30)

    .syntax unified
    .arm
    .fpu    vfpv3
    .text

/* MVFR1 above MVFR0. */
    .global fp_features
    .type   fp_features, %function
fp_features:
    vmrs    r0, mvfr0
    vmrs    r1, mvfr1
    bx      lr

/* The upper sixteen registers exist only where MVFR0 says so. */
.macro each_register operation
    \operation r0!, {d0-d15}
    vmrs    r1, mvfr0
    tst     r1, #2
    \operation\()ne r0, {d16-d31}
.endm

    .global fp_save
    .type   fp_save, %function
fp_save:
    each_register vstmia
    vmrs    r1, fpscr
    str     r1, [r0, #128]
    bx      lr

    .global fp_load
    .type   fp_load, %function
fp_load:
    mov     r1, #FPEXC_ENABLE
    vmsr    fpexc, r1
    each_register vldmia
    ldr     r1, [r0, #128]
    vmsr    fpscr, r1
    bx      lr
