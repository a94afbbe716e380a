/* The PMU, extended to 64-bit totals. Counter 0 is the cycle counter. */
#pragma once
#include "protocol.h"
#include "support.h"

#define MOST_COUNTERS 32
#define MOST_TOTALS (TALLY_CYCLES + MOST_COUNTERS)

/* Indexed by enum tally. They only grow during a run, whatever events are chosen. */
extern uint64_t totals[MOST_TOTALS];
extern uint32_t totals_used;

/* Brings `totals` up to date. It must run before any counter has gained 2^32. */
void counters_update(void);
