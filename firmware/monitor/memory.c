#include "memory.h"

#include "arch.h"
#include "boot.h"

/* Enough to map the 1 GiB that the host may set aside, twice over. */
#define TABLE_POOL (5u << 20)
#define LARGEST_TABLE 16384

static _Alignas(LARGEST_TABLE) uint8_t table_pool[TABLE_POOL] UNINITIALISED;
static size_t tables_used, devices_used;

static struct {
    uintptr_t address;
    size_t size;
} segments[LIMIT_SEGMENTS];
static uint32_t segment_count;

void *memory_allocate_table(size_t size)
{
    size_t start = (tables_used + size - 1) & ~(size - 1);
    if (start + size > TABLE_POOL)
        return NULL;
    tables_used = start + size;
    memset(table_pool + start, 0, size);
    cpu_clean_data(table_pool + start, size);
    return table_pool + start;
}

bool memory_set(uintptr_t address, uintptr_t physical, size_t size, uint32_t flags)
{
    bool done = true;
    for (size_t offset = 0; done && offset < size; offset += PAGE_SIZE)
        done = mmu_set_page(address + offset, physical + offset, flags);
    mmu_flush();
    return done;
}

void memory_init(void)
{
    uintptr_t store = boot.config.store_base, start = (uintptr_t)monitor_start;
    mmu_init();
    memory_set(store, store, start - store, PAGE_PRESENT);
    memory_set(start, start, monitor_end - monitor_start, PAGE_PRESENT | PAGE_MONITOR_CODE);
    /* The switch between page tables fetches its instructions with the MMU off. */
    cpu_clean_data(monitor_start, image_end - monitor_start);
}

uintptr_t memory_map_device(uint64_t physical, size_t size)
{
    uintptr_t offset = physical % PAGE_SIZE, address = (uintptr_t)devices_start + devices_used;
    size = PAGE_ROUND_UP(offset + size);
    devices_used += size;
    memory_set(address, physical - offset, size, PAGE_PRESENT | PAGE_DEVICE);
    return address + offset;
}

uintptr_t memory_peek_device(uint64_t physical)
{
    uintptr_t offset = physical % PAGE_SIZE, page = (uintptr_t)devices_end - PAGE_SIZE;
    memory_set(page, 0, PAGE_SIZE, 0);
    memory_set(page, physical - offset, PAGE_SIZE, PAGE_PRESENT | PAGE_DEVICE);
    return page + offset;
}

bool memory_in_ram(uint64_t address, uint64_t size)
{
    uint64_t end = (uintptr_t)monitor_start;
    return address >= boot.config.ram_base && address <= end && size <= end - address;
}

static bool remember_segment(uintptr_t address, size_t size)
{
    for (uint32_t i = 0; i < segment_count; i++) {
        if (segments[i].address == address && segments[i].size >= size)
            return true;
    }
    if (segment_count == LIMIT_SEGMENTS)
        return false;
    segments[segment_count].address = address;
    segments[segment_count++].size = size;
    return true;
}

enum status memory_map_segment(const struct map *segment)
{
    bool over_monitor = segment->address < (uintptr_t)devices_end &&
                        segment->address + segment->size > boot.config.store_base;
    if (over_monitor || !memory_in_ram(segment->physical, segment->size) ||
        (uint64_t)segment->source_offset + segment->source_size > segment->size)
        return STATUS_BAD_ADDRESS;
    uintptr_t address = segment->address;
    if (!remember_segment(address, segment->size) ||
        !memory_set(address, segment->physical, segment->size, PAGE_PRESENT))
        return STATUS_FULL;

    uint8_t *pages = (uint8_t *)address;
    memset(pages, 0, segment->size);
    memcpy(pages + segment->source_offset, (const void *)(uintptr_t)segment->source,
           segment->source_size);
    if (segment->access & ACCESS_EXECUTE)
        cpu_publish_code(pages, segment->size);
    memory_set(address, segment->physical, segment->size, PAGE_PRESENT | segment->access);
    return STATUS_OK;
}

void memory_unmap_segments(void)
{
    while (segment_count) {
        segment_count--;
        memory_set(segments[segment_count].address, 0, segments[segment_count].size, 0);
    }
}

bool memory_program_can(uintptr_t address, size_t size, enum access access)
{
    if (address + size < address)
        return false;
    for (uintptr_t end = address + size; address < end; address = (address | (PAGE_SIZE - 1)) + 1) {
        if (!(mmu_page_flags(address) & access))
            return false;
    }
    return true;
}

bool memory_is_string(uintptr_t address, size_t longest)
{
    for (size_t i = 0; i <= longest; i++) {
        bool new_page = i == 0 || (address + i) % PAGE_SIZE == 0;
        if (new_page && !memory_program_can(address + i, 1, ACCESS_READ))
            return false;
        if (!((const char *)address)[i])
            return true;
    }
    return false;
}
