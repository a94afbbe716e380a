/* What each architecture provides. Its own `cpu.h` adds the context and the register names. */
#pragma once
#include "cpu.h"
#include "protocol.h"
#include "support.h"

#define SCTLR_MMU (1u << 0)
#define SCTLR_ALIGNMENT (1u << 1)
#define SCTLR_DATA_CACHE (1u << 2)
#define SCTLR_INSTRUCTION_CACHE (1u << 12)

struct trap {
    enum { TRAP_INTERRUPT, TRAP_SYSCALL, TRAP_FAULT } kind;
    enum ending ending;
    uintptr_t address;
};

/* Set when the monitor has stepped over an undefined instruction of its own, which makes it
 * safe to try a register that a core may lack. */
extern volatile bool cpu_skipped_instruction;

bool cpu_has_timer(void);
void cpu_identify(struct identity *identity);
uint64_t cpu_cache_size_register(uint32_t selector);

/* The two worlds differ in vectors, page tables and control registers. */
void cpu_take_over(void);
void cpu_switch_to_uboot(void);
void cpu_switch_to_monitor(void);
int cpu_call_uboot(uintptr_t argument, uintptr_t function, uintptr_t global_data);
bool cpu_returns_small_constant(uintptr_t function);

/* Runs the program, unprivileged, until its next exception. */
struct trap cpu_run(struct context *context);
void cpu_reset_context(struct context *context);
void cpu_jump(struct context *context, uintptr_t address);

void cpu_apply_conditions(const struct run *run, struct start_record *read_back);
void cpu_restore_conditions(void);

void cpu_clean_data(const void *start, size_t size);
void cpu_publish_code(const void *start, size_t size);
void cpu_publish_instruction(const void *instruction);
void cpu_empty_caches(void);

void mmu_init(void);
uintptr_t mmu_root(void);
bool mmu_set_page(uintptr_t address, uintptr_t physical, uint32_t flags);
/* PAGE_PRESENT, ACCESS_READ and ACCESS_WRITE, as far as they apply. */
uint32_t mmu_page_flags(uintptr_t address);
void mmu_flush(void);

static inline void cpu_synchronise(void)
{
    __asm__ volatile("isb" ::: "memory");
}

static inline void cpu_complete_accesses(void)
{
    __asm__ volatile("dsb sy" ::: "memory");
}

static inline void cpu_wait_for_interrupt(void)
{
    __asm__ volatile("dsb sy\n wfi" ::: "memory");
}
