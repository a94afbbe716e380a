/* The address space. The monitor, its store, and a program's stack and heap are identity mapped. */
#pragma once
#include "protocol.h"
#include "support.h"

#define PAGE_SIZE 4096u
#define PAGE_ROUND_UP(size) (((size) + PAGE_SIZE - 1) & ~(uintptr_t)(PAGE_SIZE - 1))

/* Page flags beside enum access. With none of those, a page is the monitor's alone. */
enum { PAGE_PRESENT = 8, PAGE_DEVICE = 16, PAGE_MONITOR_CODE = 32 };

void memory_init(void);
uintptr_t memory_map_device(uint64_t physical, size_t size);
/* Maps one page of a device, in place of the last one that was mapped this way. */
uintptr_t memory_peek_device(uint64_t physical);

/* Zeroed memory for a page table, aligned to its size, or NULL. */
void *memory_allocate_table(size_t size);

/* Maps a range, or unmaps it if `flags` is zero. False if the page tables have run out. */
bool memory_set(uintptr_t address, uintptr_t physical, size_t size, uint32_t flags);

/* Whether a range lies in the RAM that the host has set aside, below the monitor. */
bool memory_in_ram(uint64_t address, uint64_t size);

enum status memory_map_segment(const struct map *segment);
void memory_unmap_segments(void);

bool memory_program_can(uintptr_t address, size_t size, enum access access);

/* Whether a program's string is readable and no longer than `longest`. */
bool memory_is_string(uintptr_t address, size_t longest);
