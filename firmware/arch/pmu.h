/* The PMU's registers, alike for ARM11's and the architecture's. Counter 0 counts cycles.
 *
 * On AArch64 the counters filter out the monitor. Older cores cannot, so on every 32-bit core the
 * vectors stop them while the monitor runs. */
#pragma once
#include "arch.h"

#define PMU_ENABLE 1

/* Returns how many counters there are. */
uint32_t pmu_init(void);
void pmu_release(void);
void pmu_identify(struct identity *identity);
void pmu_start(uint32_t counter, uint32_t event_type, bool interrupts);
void pmu_stop(void);

/* Lets a 32-bit monitor count its own instructions. */
void pmu_count_monitor(bool counting);

#if __ARM_ARCH == 6

#define PMU_OVERFLOW_FLAGS 0x700

static inline uint32_t pmu_read(uint32_t counter)
{
    if (!counter)
        return READ_REGISTER(PMCCNTR);
    return counter == 1 ? READ_REGISTER(PMEVCNTR0) : READ_REGISTER(PMEVCNTR1);
}

static inline void pmu_write(uint32_t counter, uint32_t value)
{
    if (!counter)
        WRITE_REGISTER(PMCCNTR, value);
    else if (counter == 1)
        WRITE_REGISTER(PMEVCNTR0, value);
    else
        WRITE_REGISTER(PMEVCNTR1, value);
}

static inline uint32_t pmu_overflows(void)
{
    return READ_REGISTER(PMCR) & PMU_OVERFLOW_FLAGS;
}

static inline void pmu_clear_overflows(void)
{
    WRITE_REGISTER(PMCR, READ_REGISTER(PMCR) | PMU_OVERFLOW_FLAGS);
}

#else

ALWAYS_INLINE void pmu_select(uint32_t index)
{
    WRITE_REGISTER(PMSELR, index);
    cpu_synchronise();
}

ALWAYS_INLINE uint32_t pmu_read(uint32_t counter)
{
    if (!counter)
        return READ_REGISTER(PMCCNTR);
    pmu_select(counter - 1);
    return READ_REGISTER(PMXEVCNTR);
}

ALWAYS_INLINE void pmu_write(uint32_t counter, uint32_t value)
{
    if (counter) {
        pmu_select(counter - 1);
        WRITE_REGISTER(PMXEVCNTR, value);
    } else {
        WRITE_REGISTER(PMCCNTR, value);
    }
}

ALWAYS_INLINE uint32_t pmu_overflows(void)
{
    return READ_REGISTER(PMOVSCLR);
}

ALWAYS_INLINE void pmu_clear_overflows(void)
{
    WRITE_REGISTER(PMOVSCLR, ~0u);
    cpu_synchronise();
}

#endif
