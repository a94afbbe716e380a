/* Totals between two program points. A region entered again from within counts once. */
#pragma once
#include "protocol.h"

/* The first `functions` regions are nameless, and belong to the probes. */
void regions_reset(uint32_t functions);
void regions_enter(uint32_t index);
void regions_leave(uint32_t index);

/* Journals each region that has changed, as of the last counters_update(). */
void regions_record(void);

/* The markers. Each returns the misuse that must end the program, if there is one. */
#define NO_MISUSE ENDING_EXIT
enum ending regions_begin(const char *name);
enum ending regions_end(void);
