/* Counts functions of an unmodified program.
 *
 * A trap instruction stands in for a function's first one. When it is hit, the real instruction
 * goes back and the return address is pointed at memory that the program cannot execute, so the
 * return traps too. In between nothing is planted, and recursion runs at full speed. */
#pragma once
#include "arch.h"

bool probes_plant(const uint64_t *functions, uint32_t count);
void probes_remove(void);

/* True if the fault was a probe's, and the program can go on. */
bool probes_serve(struct context *context);
