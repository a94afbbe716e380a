/* The PMU of ARMv7 and later. */
#include "pmu.h"

#if __ARM_ARCH > 6

#define CYCLE_INDEX 31
#define ALL_COUNTERS 0xffffffff
#define IDLE_CONTROL (sizeof(uintptr_t) == 8 ? PMU_ENABLE : 0)

static uint32_t present, first_typed;
static struct {
    uint32_t control, enabled, interrupts, user_access, types[CYCLE_INDEX + 1];
} inherited;

static uint32_t hardware_index(uint32_t counter)
{
    return counter ? counter - 1 : CYCLE_INDEX;
}

static void write_type(uint32_t counter, uint32_t type)
{
    if (counter >= first_typed) {
        pmu_select(hardware_index(counter));
        WRITE_REGISTER(PMXEVTYPER, type);
    }
}

uint32_t pmu_init(void)
{
    inherited.control = READ_REGISTER(PMCR);
    inherited.enabled = READ_REGISTER(PMCNTENSET);
    inherited.interrupts = READ_REGISTER(PMINTENSET);
    inherited.user_access = READ_REGISTER(PMUSERENR);
    present = 1 + (inherited.control >> 11 & 31);
    /* Before filters, the cycle counter has no type register to select. */
    first_typed = !cpu_has_pmu_filters();
    for (uint32_t i = first_typed; i < present; i++) {
        pmu_select(hardware_index(i));
        inherited.types[i] = READ_REGISTER(PMXEVTYPER);
    }
    pmu_stop();
    WRITE_REGISTER(PMUSERENR, 0);
    WRITE_REGISTER(PMCR, IDLE_CONTROL);
    return present;
}

void pmu_release(void)
{
    pmu_stop();
    for (uint32_t i = 0; i < present; i++)
        write_type(i, inherited.types[i]);
    WRITE_REGISTER(PMCR, inherited.control);
    WRITE_REGISTER(PMUSERENR, inherited.user_access);
    WRITE_REGISTER(PMINTENSET, inherited.interrupts);
    WRITE_REGISTER(PMCNTENSET, inherited.enabled);
}

void pmu_identify(struct identity *identity)
{
    identity->counters = present - 1;
    identity->has_filters = cpu_has_pmu_filters();
    if (!identity->has_filters)
        return;
    cpu_skipped_instruction = false;
    identity->pmceid0 = READ_REGISTER(PMCEID0);
    identity->pmceid1 = READ_REGISTER(PMCEID1);
    identity->has_pmceid = !cpu_skipped_instruction;
}

void pmu_start(uint32_t counter, uint32_t event_type, bool interrupts)
{
    uint32_t bit = 1u << hardware_index(counter);
    write_type(counter, event_type);
    if (interrupts)
        WRITE_REGISTER(PMINTENSET, bit);
    WRITE_REGISTER(PMCNTENSET, bit);
    cpu_synchronise();
}

void pmu_stop(void)
{
    WRITE_REGISTER(PMCNTENCLR, ALL_COUNTERS);
    WRITE_REGISTER(PMINTENCLR, ALL_COUNTERS);
    pmu_clear_overflows();
}

void pmu_count_monitor(bool counting)
{
    WRITE_REGISTER(PMCR, counting ? PMU_ENABLE : IDLE_CONTROL);
    cpu_synchronise();
}

#endif
