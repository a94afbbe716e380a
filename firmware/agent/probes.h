/* Counts a function from entry to return: a trap at its start, and a return address that faults. */
#pragma once
#include "support.h"

void probes_plant(const uint64_t *functions, uint32_t count);

/* False if the fault at which the program has stopped is its own. */
bool probes_serve(void);
