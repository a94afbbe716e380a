/* Write-back, write-allocate caches with LRU replacement. L2 is asked only on an L1 miss. */
#include <stdlib.h>
#include <string.h>

#include "model.h"

#define DIRTY 1

enum { DATA, CODE, SECOND };

/* Each set lists its lines from the most recently used, as (line number + 1) * 2 + DIRTY. */
static struct cache {
    uint64_t *lines;
    uint32_t sets, ways, shift;
} caches[3];

uint32_t data_line_shift, code_line_shift;
uint64_t outer_reads, outer_hits;

void caches_init(void)
{
    for (int i = 0; i < 3; i++) {
        const struct model_cache *wanted = &setup.caches[i];
        if (wanted->sets)
            caches[i] = (struct cache){calloc((size_t)wanted->sets * wanted->ways, 8), wanted->sets,
                                       wanted->ways, __builtin_ctz(wanted->line)};
    }
    data_line_shift = caches[DATA].shift;
    code_line_shift = caches[CODE].shift;
}

static inline uint64_t *set_of(const struct cache *cache, uint64_t number)
{
    uint32_t mask = cache->sets - 1;
    return cache->lines + (cache->sets & mask ? number % cache->sets : number & mask) * cache->ways;
}

/* On a miss, `evicted` is the line that made room. */
static inline bool hits(const struct cache *cache, uint64_t physical, bool dirty, uint64_t *evicted)
{
    uint64_t number = physical >> cache->shift, *set = set_of(cache, number);
    uint64_t wanted = (number + 1) * 2, carried = wanted | dirty;
    for (uint32_t way = 0; way < cache->ways; way++) {
        uint64_t line = set[way];
        set[way] = carried;
        if ((line & ~(uint64_t)DIRTY) == wanted) {
            set[0] |= line & DIRTY;
            return true;
        }
        carried = line;
    }
    *evicted = carried;
    return false;
}

static void write_back(uint64_t line)
{
    tally(MODEL_EVENT_L1D_WRITE_BACK, 1);
    if (!caches[SECOND].sets)
        return;
    uint64_t number = (line / 2 - 1) << caches[DATA].shift >> caches[SECOND].shift;
    uint64_t *set = set_of(&caches[SECOND], number);
    for (uint32_t way = 0; way < caches[SECOND].ways; way++) {
        if (set[way] / 2 == number + 1) {
            set[way] |= DIRTY;
            return;
        }
    }
    tally(MODEL_EVENT_L2_WRITE_BACK, 1);
}

static void refill(uint64_t physical, bool is_data)
{
    uint64_t evicted, place = is_data ? physical : MODEL_ADDRESS_CODE;
    if (caches[SECOND].sets) {
        tally_at(MODEL_EVENT_L2_ACCESS, place);
        tally(MODEL_EVENT_CYCLES, setup.config.l2_cycles);
        outer_reads += is_data;
        if (hits(&caches[SECOND], physical, false, &evicted)) {
            outer_hits += is_data;
            return;
        }
        tally_at(MODEL_EVENT_L2_REFILL, place);
        if (evicted & DIRTY)
            tally(MODEL_EVENT_L2_WRITE_BACK, 1);
    }
    tally(MODEL_EVENT_CYCLES, setup.config.memory_cycles);
}

void caches_access_data(uint64_t physical, bool writing)
{
    uint64_t evicted;
    tally_at(MODEL_EVENT_MEMORY_ACCESS, physical);
    if (!(system_state.sctlr & SCTLR_DATA_CACHE)) {
        tally(MODEL_EVENT_CYCLES, setup.config.memory_cycles);
        return;
    }
    tally_at(MODEL_EVENT_L1D_ACCESS, physical);
    if (hits(&caches[DATA], physical, writing, &evicted))
        return;
    tally_at(MODEL_EVENT_L1D_REFILL, physical);
    if (evicted & DIRTY)
        write_back(evicted);
    refill(physical, true);
}

void caches_fetch(uint64_t physical)
{
    uint64_t evicted;
    if (!(system_state.sctlr & SCTLR_CODE_CACHE)) {
        tally(MODEL_EVENT_CYCLES, setup.config.memory_cycles);
        return;
    }
    tally(MODEL_EVENT_L1I_ACCESS, 1);
    if (!hits(&caches[CODE], physical, false, &evicted)) {
        tally_at(MODEL_EVENT_L1I_REFILL, MODEL_ADDRESS_CODE);
        refill(physical, false);
    }
}

void caches_empty(uint32_t selector)
{
    if (selector < 3 && caches[selector].sets)
        memset(caches[selector].lines, 0, (size_t)caches[selector].sets * caches[selector].ways * 8);
}

uint32_t caches_size_register(uint32_t selector)
{
    enum { WRITE_BACK = 1 << 30, READ_ALLOCATE = 1 << 29, WRITE_ALLOCATE = 1 << 28 };
    const struct cache *cache = &caches[selector % 3];
    uint32_t policy = selector == CODE ? READ_ALLOCATE : WRITE_BACK | READ_ALLOCATE | WRITE_ALLOCATE;
    return policy | (cache->sets - 1) << 13 | (cache->ways - 1) << 3 | (cache->shift - 4);
}
