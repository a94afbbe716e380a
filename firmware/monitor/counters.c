#include "counters.h"

#include "arch.h"
#include "boot.h"
#include "drivers.h"
#include "journal.h"

#define PMCR_ENABLE 1
#define CYCLE_INDEX 31
#define ALL_COUNTERS 0xffffffff
#define TRIAL_LOOPS 1000

struct counter {
    struct counter_setting setting;
    uint32_t last_reading;
    uint64_t overflow_due;
};

uint64_t totals[MOST_TOTALS];
uint32_t totals_used;

static struct counter counters[MOST_COUNTERS];
static uint32_t present, chosen_count;
static uint64_t overflows_lost;
static struct {
    uint32_t control, enabled, interrupts, user_access, types[MOST_COUNTERS];
} inherited;

static uint32_t hardware_index(uint32_t counter)
{
    return counter ? counter - 1 : CYCLE_INDEX;
}

static void select_counter(uint32_t counter)
{
    WRITE_REGISTER(PMSELR, hardware_index(counter));
    cpu_synchronise();
}

static uint32_t read_counter(uint32_t counter)
{
    if (!counter)
        return READ_REGISTER(PMCCNTR);
    select_counter(counter);
    return READ_REGISTER(PMXEVCNTR);
}

static void write_counter(uint32_t counter, uint32_t value)
{
    select_counter(counter);
    if (counter)
        WRITE_REGISTER(PMXEVCNTR, value);
    else
        WRITE_REGISTER(PMCCNTR, value);
    counters[counter].last_reading = value;
}

static void write_type(uint32_t counter, uint32_t type)
{
    select_counter(counter);
    WRITE_REGISTER(PMXEVTYPER, type);
}

void counters_stop(void)
{
    WRITE_REGISTER(PMCNTENCLR, ALL_COUNTERS);
    WRITE_REGISTER(PMINTENCLR, ALL_COUNTERS);
    WRITE_REGISTER(PMOVSCLR, ALL_COUNTERS);
    cpu_synchronise();
}

void counters_init(void)
{
    inherited.control = READ_REGISTER(PMCR);
    inherited.enabled = READ_REGISTER(PMCNTENSET);
    inherited.interrupts = READ_REGISTER(PMINTENSET);
    inherited.user_access = READ_REGISTER(PMUSERENR);
    present = 1 + (inherited.control >> 11 & 31);
    totals_used = TALLY_CYCLES + present;
    for (uint32_t i = 0; i < present; i++) {
        select_counter(i);
        inherited.types[i] = READ_REGISTER(PMXEVTYPER);
    }
    counters_stop();
    WRITE_REGISTER(PMUSERENR, 0);
    WRITE_REGISTER(PMCR, PMCR_ENABLE);
    irq_enable(boot.config.pmu_irq, PRIORITY_PMU);
}

void counters_release(void)
{
    counters_stop();
    for (uint32_t i = 0; i < present; i++)
        write_type(i, inherited.types[i]);
    WRITE_REGISTER(PMCR, inherited.control);
    WRITE_REGISTER(PMUSERENR, inherited.user_access);
    WRITE_REGISTER(PMINTENSET, inherited.interrupts);
    WRITE_REGISTER(PMCNTENSET, inherited.enabled);
}

void counters_identify(struct identity *identity)
{
    identity->pmcr = READ_REGISTER(PMCR);
    cpu_skipped_instruction = false;
    identity->pmceid0 = READ_REGISTER(PMCEID0);
    identity->pmceid1 = READ_REGISTER(PMCEID1);
    identity->has_pmceid = !cpu_skipped_instruction;
}

void counters_try(uint32_t event, struct trial *trial)
{
    uint32_t used = MIN(present, 2u);
    for (uint32_t i = 0; i < used; i++) {
        write_type(i, i ? event : 0);
        write_counter(i, 0);
        WRITE_REGISTER(PMCNTENSET, 1u << hardware_index(i));
    }
    cpu_synchronise();
    for (volatile int loop = 0; loop < TRIAL_LOOPS; loop++) {
    }
    counters_stop();
    trial->cycles = read_counter(0);
    trial->events = used > 1 ? read_counter(1) : 0;
}

bool counters_choose(const struct counter_setting *chosen, uint32_t count)
{
    if (count > present)
        return false;
    chosen_count = count;
    for (uint32_t i = 0; i < count; i++)
        counters[i].setting = chosen[i];
    return true;
}

void counters_reset(void)
{
    memset(totals, 0, sizeof totals);
    overflows_lost = 0;
}

void counters_start(void)
{
    counters_stop();
    for (uint32_t i = 0; i < chosen_count; i++) {
        uint32_t period = counters[i].setting.period, bit = 1u << hardware_index(i);
        write_type(i, counters[i].setting.event_type);
        write_counter(i, -period);
        counters[i].overflow_due = totals[TALLY_CYCLES + i] + period;
        if (period)
            WRITE_REGISTER(PMINTENSET, bit);
        WRITE_REGISTER(PMCNTENSET, bit);
    }
    cpu_synchronise();
}

void counters_update(void)
{
    for (uint32_t i = 0; i < chosen_count; i++) {
        uint32_t reading = read_counter(i);
        totals[TALLY_CYCLES + i] += (uint32_t)(reading - counters[i].last_reading);
        counters[i].last_reading = reading;
    }
}

void counters_record_overflows(uintptr_t pc, uint64_t ticks, bool polled)
{
    counters_update();
    for (uint32_t i = 0; i < chosen_count; i++) {
        struct counter *counter = &counters[i];
        uint64_t total = totals[TALLY_CYCLES + i];
        uint32_t period = counter->setting.period;
        if (!period || total < counter->overflow_due)
            continue;

        /* Keeping the phase makes recorded + lost equal total / period. */
        uint64_t late = total - counter->overflow_due;
        uint32_t into_period = late;
        if (late >= period)
            overflows_lost += divide(late, period, &into_period);
        counter->overflow_due = total + period - into_period;
        write_counter(i, into_period - period);

        struct overflow_record record = {ticks, pc, i, polled};
        if (journal_backlog_allows(sizeof record))
            JOURNAL_ADD(CODE_OVERFLOW_RECORD, record, NULL, 0);
        else
            overflows_lost++;
    }
    WRITE_REGISTER(PMOVSCLR, ALL_COUNTERS);
    cpu_synchronise();
}

void counters_record_totals(uint64_t ticks)
{
    struct counts_record record = {ticks, overflows_lost};
    JOURNAL_ADD(CODE_COUNTS_RECORD, record, totals, totals_used * sizeof totals[0]);
}
