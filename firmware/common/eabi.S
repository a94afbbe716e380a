/* The compiler copies and clears structures through these. */
#ifdef __arm__
    .syntax unified
    .arm
    .text

    .global __aeabi_memcpy, __aeabi_memcpy4, __aeabi_memcpy8
    .type   __aeabi_memcpy, %function
    .type   __aeabi_memcpy4, %function
    .type   __aeabi_memcpy8, %function
__aeabi_memcpy:
__aeabi_memcpy4:
__aeabi_memcpy8:
    b       memcpy

    .global __aeabi_memclr, __aeabi_memclr4, __aeabi_memclr8
    .type   __aeabi_memclr, %function
    .type   __aeabi_memclr4, %function
    .type   __aeabi_memclr8, %function
__aeabi_memclr:
__aeabi_memclr4:
__aeabi_memclr8:
    mov     r2, r1
    mov     r1, #0
    b       memset
#endif
