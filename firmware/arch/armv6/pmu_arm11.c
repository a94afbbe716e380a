/* ARM11's PMU: one control register for cycles and two events, which only stop together. */
#include "pmu.h"

#define COUNTERS 3
/* The trace unit's output, which is idle. */
#define PARKED 0x20u

static const struct {
    uint8_t event_shift, interrupt_bit;
} fields[COUNTERS] = {{0, 6}, {20, 4}, {12, 5}};

static uint32_t inherited_control;

static uint32_t control(void)
{
    return READ_REGISTER(PMCR) & ~PMU_OVERFLOW_FLAGS;
}

uint32_t pmu_init(void)
{
    inherited_control = control();
    pmu_stop();
    return COUNTERS;
}

void pmu_release(void)
{
    WRITE_REGISTER(PMCR, inherited_control | PMU_OVERFLOW_FLAGS);
}

void pmu_identify(struct identity *identity)
{
    identity->counters = COUNTERS - 1;
}

void pmu_start(uint32_t counter, uint32_t event_type, bool interrupts)
{
    uint32_t value = control() | (uint32_t)interrupts << fields[counter].interrupt_bit;
    uint32_t shift = fields[counter].event_shift;
    if (counter)
        value = (value & ~(0xffu << shift)) | (event_type & 0xff) << shift;
    WRITE_REGISTER(PMCR, value);
}

void pmu_stop(void)
{
    WRITE_REGISTER(PMCR, PARKED << 20 | PARKED << 12 | PMU_OVERFLOW_FLAGS);
}

void pmu_count_monitor(bool counting)
{
    WRITE_REGISTER(PMCR, (control() & ~PMU_ENABLE) | counting);
}
