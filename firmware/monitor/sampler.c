#include "sampler.h"

#include "counting.h"
#include "drivers.h"
#include "journal.h"
#include "memory.h"
#include "pmu.h"
#include "program.h"

#define BATCH 1536
#define LONGEST_NUMBER 10
#define LONGEST_SAMPLE ((SAMPLED_REGISTERS + 3) * LONGEST_NUMBER)

static struct {
    uint32_t counter, period, jitter, cost, with_registers, random, count;
    uintptr_t previous_pc, acknowledge;
    uint8_t *end;
} hot;

static uint8_t batch[BATCH + LONGEST_SAMPLE];
static uintptr_t previous_registers[SAMPLED_REGISTERS];
static uint32_t irq, acknowledgement, sampled_type;
static uint64_t journalled, lost;
static bool is_lossless, keeps_phase, batch_is_polled;

void sampler_route(const struct route *command)
{
    static uintptr_t page;
    irq_disable(irq);
    irq_enable(irq = command->irq, true);
    acknowledgement = command->acknowledgement;
    hot.acknowledge = 0;
    if (command->acknowledge_address) {
        page = page ?: memory_map_device(command->acknowledge_address, sizeof(uint32_t));
        hot.acknowledge = page;
    }
}

uint32_t sampler_irq(void)
{
    return irq;
}

void sampler_choose(const struct configure *command, uint32_t event_type)
{
    /* When only the other counters change, a long period must still come to an end. */
    keeps_phase = hot.counter == command->sampled_counter && hot.period == command->period &&
                  sampled_type == event_type;
    hot.counter = command->sampled_counter;
    hot.period = command->period;
    hot.jitter = command->jitter;
    hot.cost = command->trap_cost;
    hot.with_registers = command->with_registers;
    sampled_type = event_type;
}

static void start_batch(void)
{
    hot.end = batch;
    hot.count = hot.previous_pc = 0;
    if (hot.with_registers)
        memset(previous_registers, 0, sizeof previous_registers);
}

void sampler_reset(bool lossless)
{
    is_lossless = lossless;
    keeps_phase = false;
    journalled = lost = 0;
    hot.random = 1;
}

bool sampler_prepare(uint32_t counter, uint32_t *value)
{
    start_batch();
    bool sampled = hot.period && counter == hot.counter;
    if (sampled && !keeps_phase)
        *value = -(hot.period + hot.jitter / 2 + hot.cost);
    return sampled;
}

ALWAYS_INLINE uint8_t *put_number(uint8_t *out, uintptr_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = number | 0x80;
    *out++ = number;
    return out;
}

ALWAYS_INLINE uint8_t *put_change(uint8_t *out, intptr_t change)
{
    return put_number(out, (uintptr_t)change << 1 ^ change >> (8 * sizeof change - 1));
}

__attribute__((noinline)) static void put_registers(const struct context *context, uint32_t late)
{
    const uintptr_t *registers = (const uintptr_t *)context;
    uint32_t changed = 0;
    for (int i = 0; i < SAMPLED_REGISTERS; i++)
        changed |= (uint32_t)(registers[i] != previous_registers[i]) << i;
    hot.end = put_number(put_number(hot.end, late), changed);
    for (int i = 0; i < SAMPLED_REGISTERS; i++) {
        if (changed >> i & 1)
            hot.end = put_change(hot.end, registers[i] - previous_registers[i]);
        previous_registers[i] = registers[i];
    }
}

/* Keeping the phase makes the overflows equal the total over the period. */
__attribute__((noinline)) static uint32_t skip_missed_periods(uint32_t late)
{
    lost += divide(late - hot.cost, hot.period + hot.jitter / 2, &late);
    return MIN(late, hot.period - 1) + hot.cost;
}

/* The counter starts below zero, so its sign tells of an overflow even where a flag was lost. */
ALWAYS_INLINE bool take(const struct context *context)
{
    uint32_t counter = hot.counter, reading = pmu_read(counter), late = reading;
    if ((int32_t)reading < 0 || !hot.period)
        return false;
    totals[TALLY_CYCLES + counter] += (uint32_t)(reading - last_readings[counter]);
    if (late >= hot.period + hot.cost)
        late = skip_missed_periods(late);
    hot.random = hot.random * 1664525 + 1013904223;
    last_readings[counter] = late - hot.period - hot.cost - (hot.random >> 4 & hot.jitter);
    pmu_write(counter, last_readings[counter]);
    pmu_clear_overflows();
    if (hot.acknowledge)
        DEVICE32(hot.acknowledge) = acknowledgement;

    hot.end = put_change(hot.end, (intptr_t)(context->pc - hot.previous_pc) >> 1);
    hot.previous_pc = context->pc;
    hot.count++;
    if (hot.with_registers)
        put_registers(context, reading);
    return true;
}

void sampler_note_trap(void)
{
    totals[TALLY_TRAPS]++;
    if (hot.cost) {
        pmu_write(hot.counter, pmu_read(hot.counter) - hot.cost);
        last_readings[hot.counter] -= hot.cost;
    }
}

bool sampler_take(const struct context *context)
{
    if (!take(context)) {
        sampler_note_trap();
        return false;
    }
    totals[TALLY_TRAPS]++;
    return hot.end < batch + BATCH;
}

void sampler_poll(const struct context *context)
{
    if (hot.period && (int32_t)pmu_read(hot.counter) >= 0) {
        sampler_flush();
        batch_is_polled = true;
        take(context);
        sampler_flush();
        batch_is_polled = false;
    }
    pmu_clear_overflows();
    if (hot.acknowledge)
        DEVICE32(hot.acknowledge) = acknowledgement;
}

void sampler_flush(void)
{
    if (!hot.count)
        return;
    struct samples_record record = {program_ticks(), hot.count, batch_is_polled};
    if (is_lossless || journal_backlog_allows(hot.end - batch)) {
        JOURNAL_ADD(CODE_SAMPLES_RECORD, record, batch, hot.end - batch);
        journalled += hot.count;
    } else {
        lost += hot.count;
    }
    start_batch();
}

bool sampler_is_full(void)
{
    return hot.end >= batch + BATCH;
}

bool sampler_needs_room(void)
{
    return is_lossless && hot.period && !journal_backlog_allows(0);
}

bool sampler_needs_polling(void)
{
    return hot.period && !irq;
}

uint64_t sampler_overflows(void)
{
    return journalled + lost + hot.count;
}

uint64_t sampler_lost(void)
{
    return lost;
}
