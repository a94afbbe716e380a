/* The numbers of a batch of samples. src/pmutui/protocol/samples.py describes the format. */
#pragma once
#include "support.h"

#define LONGEST_NUMBER 10

ALWAYS_INLINE uint8_t *put_number(uint8_t *out, uintptr_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = number | 0x80;
    *out++ = number;
    return out;
}

ALWAYS_INLINE uint8_t *put_change(uint8_t *out, intptr_t change)
{
    return put_number(out, (uintptr_t)change << 1 ^ change >> (8 * sizeof change - 1));
}
