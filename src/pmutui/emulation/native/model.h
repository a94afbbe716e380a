/* A modelled board: Unicorn runs the instructions, and everything around them is modelled here. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "model_layout.h"

#define NEVER UINT64_MAX
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The file that the host writes. The monitor's image follows it. */
extern struct setup {
    struct model_config config;
    struct model_cache caches[3];
    struct model_device devices[MODEL_LIMIT_DEVICES];
    uint8_t events[256];
} setup;

extern uint8_t *ram;

static inline bool in_ram(uint64_t physical)
{
    return physical - setup.config.ram_base < setup.config.ram_size;
}

/* core.c */
extern struct core {
    uint64_t pc, idle_cycles;
    /* The cycle count at which something other than the next instruction needs looking at. */
    uint64_t attention;
    bool is_privileged, is_waiting, is_hung;
} core;

void core_init(void);
void core_run(uint64_t cycles);
void core_forget_translations(void);
uint64_t core_read(uint32_t number);
void core_write(uint32_t number, uint64_t value);

/* pmu.c. Every event is tallied all the time, and the counters catch up when they are looked at. */
extern uint64_t tallies[MODEL_EVENT_NONE + 1], tally_due[MODEL_EVENT_NONE + 1];

enum pmu_register {
    PMU_CONTROL, PMU_ENABLE_SET, PMU_ENABLE_CLEAR, PMU_OVERFLOWS, PMU_INCREMENT, PMU_SELECT,
    PMU_EVENTS_LOW, PMU_EVENTS_HIGH, PMU_CYCLES, PMU_TYPE, PMU_COUNT, PMU_USER = 16,
    PMU_INTERRUPT_SET, PMU_INTERRUPT_CLEAR,
};

void pmu_catch_up(void);
void pmu_change_privilege(bool is_privileged);
void pmu_access(enum pmu_register which, bool writing, uint64_t *value);
void pmu_access_arm11(uint32_t which, bool writing, uint64_t *value);
/* Called before each instruction while `core.attention` is due. */
void pmu_step_skid(void);
bool pmu_is_skidding(void);
bool pmu_line(void);

static inline void tally(enum model_event event, uint32_t count)
{
    if ((tallies[event] += count) >= tally_due[event])
        pmu_catch_up();
}

static inline uint64_t board_cycles(void)
{
    return tallies[MODEL_EVENT_CYCLES] + core.idle_cycles;
}

/* caches.c */
extern uint32_t data_line_shift, code_line_shift;
extern uint64_t outer_reads, outer_hits;

void caches_init(void);
void caches_access_data(uint64_t physical, bool writing);
void caches_fetch(uint64_t physical);
/* The selector is CSSELR's. */
void caches_empty(uint32_t selector);
uint32_t caches_size_register(uint32_t selector);

/* system.c */
enum { SCTLR_MMU = 1, SCTLR_ALIGNMENT = 2, SCTLR_DATA_CACHE = 4, SCTLR_CODE_CACHE = 1 << 12 };

extern struct system {
    uint64_t sctlr, ttbr, vbar, selector, timer_compare, timer_control;
} system_state;

/* True if the instruction was carried out here, and is to be skipped. */
bool system_aarch64(uint32_t instruction);
bool system_arm(uint32_t instruction);

/* mmu.c */
enum { MAY_READ = 1, MAY_WRITE = 2, MAY_EXECUTE = 4 };
/* What the current privilege may do there, or 0. */
uint32_t mmu_translate(uint64_t address, uint64_t *physical);

/* devices.c */
enum signal { SIGNAL_NONE, SIGNAL_IRQ, SIGNAL_FIQ };

const struct model_device *devices_find(uint64_t physical);
uint32_t devices_access(uint64_t physical, uint32_t size, bool writing, uint32_t value);
enum signal devices_signal(void);
/* In the board's cycles. */
uint64_t devices_next_timer(void);
uint64_t devices_ticks(void);

/* omap.c */
uint32_t omap_access(const struct model_device *device, uint32_t offset, bool writing,
                     uint32_t value);
bool omap_cti_line(bool pmu);

/* main.c */
bool console_can_read(void);
uint8_t console_read(void);
void console_write(uint8_t byte);

/* attribution.c */
extern enum model_event attributed_event;

void attribution_open(const char *path);
void attribution_follow_host(void);
void attribution_add(uint64_t physical);

static inline void tally_at(enum model_event event, uint64_t physical)
{
    if (event == attributed_event && !core.is_privileged)
        attribution_add(physical);
    tally(event, 1);
}
