#pragma once
#include "drivers.h"

#define NEVER UINT64_MAX

/* A 1024th of a second is near enough to a millisecond, and needs no division. */
static inline uint64_t clock_ticks(uint32_t milliseconds)
{
    return (uint64_t)timer_hz() * milliseconds >> 10;
}
