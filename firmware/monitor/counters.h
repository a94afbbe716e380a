/* The PMU, extended to 64-bit totals. Counter 0 is the cycle counter. */
#pragma once
#include "protocol.h"
#include "support.h"

#define MOST_COUNTERS 32
#define MOST_TOTALS (TALLY_CYCLES + MOST_COUNTERS)

/* Indexed by enum tally. They only grow during a run, whatever events are chosen. */
extern uint64_t totals[MOST_TOTALS];
extern uint32_t totals_used;

void counters_init(void);
void counters_release(void);
void counters_identify(struct identity *identity);
void counters_try(uint32_t event, struct trial *trial);

bool counters_choose(const struct counter_setting *chosen, uint32_t count);
void counters_reset(void);
void counters_start(void);
void counters_stop(void);

/* Brings `totals` up to date. It must run before any counter has gained 2^32. */
void counters_update(void);

/* Journals an overflow for each counter that has completed its period, and reloads it. */
void counters_record_overflows(uintptr_t pc, uint64_t ticks, bool polled);
void counters_record_totals(uint64_t ticks);
