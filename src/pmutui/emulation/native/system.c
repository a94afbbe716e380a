/* System registers and cache maintenance. What is not named here is left to Unicorn. */
#include "model.h"

/* op1, CRn, CRm and op2, as hex digits. */
#define NAME(op1, n, m, op2) ((op1) << 12 | (n) << 8 | (m) << 4 | (op2))
#define NO_ZEROING_BY_LINE 0x14

struct system system_state;

static bool constant(bool writing, uint64_t *value, uint64_t result)
{
    if (!writing)
        *value = result;
    return true;
}

static bool stored(bool writing, uint64_t *value, uint64_t *place)
{
    if (writing)
        *place = *value;
    return constant(writing, value, *place);
}

static bool control(bool writing, uint64_t *value)
{
    if (writing && setup.config.faults & MODEL_FAULT_CACHES_OFF)
        *value &= ~(uint64_t)(SCTLR_DATA_CACHE | SCTLR_CODE_CACHE);
    if (writing)
        core_forget_translations();
    return stored(writing, value, &system_state.sctlr);
}

/* The monitor's loop ends at the first way of the first set, and then the whole level goes. */
static bool by_set_and_way(uint64_t operand)
{
    if (operand < 16)
        caches_empty(operand);
    return false;
}

static bool pmu(uint32_t name, bool writing, uint64_t *value)
{
    pmu_access(((name >> 4 & 15) - 12) * 8 + (name & 7), writing, value);
    return true;
}

static bool shared_register(uint32_t name, bool writing, uint64_t *value)
{
    switch (name) {
    case 0x0000: return constant(writing, value, setup.config.midr);
    case 0x1000: return constant(writing, value, caches_size_register(system_state.selector));
    case 0x1001: return constant(writing, value, setup.config.clidr);
    case 0x2000: return stored(writing, value, &system_state.selector);
    case 0x0100: return control(writing, value);
    case 0x0200: return stored(writing, value, &system_state.ttbr);
    case 0x0c00: return stored(writing, value, &system_state.vbar);
    default: return false;
    }
}

static bool aarch64_register(uint32_t name, bool writing, uint64_t *value)
{
    if (name == 0x3001 || name == 0x3007)
        return constant(writing, value, name == 0x3001 ? setup.config.ctr : NO_ZEROING_BY_LINE);
    if (name == 0x3e00 || name == 0x3e02)
        return constant(writing, value, name == 0x3e00 ? setup.config.timer_hz : devices_ticks());
    if (!core.is_privileged)
        return false;
    if ((name & 0xfc0) == 0x9c0)
        return pmu(name, writing, value);
    if (name == 0x3e31 || name == 0x3e32) {
        core.attention = 0;
        return stored(writing, value,
                      name == 0x3e31 ? &system_state.timer_control : &system_state.timer_compare);
    }
    return shared_register(name, writing, value);
}

static bool aarch64_operation(uint32_t name, uint64_t operand)
{
    if (name == 0x07e2)
        return by_set_and_way(operand);
    if (name == 0x0750)
        caches_empty(1);
    if (name == 0x0870)
        core_forget_translations();
    /* Unicorn's own SCTLR would deny a program its cache maintenance. */
    return !core.is_privileged && name >> 8 == 0x37;
}

bool system_aarch64(uint32_t instruction)
{
    uint32_t op0 = instruction >> 19 & 3, number = instruction & 31;
    uint32_t name = NAME(instruction >> 16 & 7, instruction >> 12 & 15, instruction >> 8 & 15,
                         instruction >> 5 & 7);
    bool writing = !(instruction >> 21 & 1);
    if (op0 == 0)
        return core.is_waiting = name == 0x3203;
    uint64_t value = writing ? core_read(number) : 0;
    if (op0 == 1)
        return aarch64_operation(name, value);
    if (op0 != 3 || !aarch64_register(name, writing, &value))
        return false;
    if (!writing)
        core_write(number, value);
    return true;
}

static bool arm_register(uint32_t name, bool writing, uint64_t *value)
{
    if (setup.config.pmu_version && (name & 0xffc0) == 0x09c0)
        return pmu(name, writing, value);
    if (!setup.config.pmu_version && (name & 0xfffc) == 0x0fc0) {
        pmu_access_arm11(name & 3, writing, value);
        return true;
    }
    switch (name) {
    case 0x0001: return constant(writing, value, setup.config.ctr);
    case 0x0704: return core.is_waiting = true;
    case 0x07e2: return by_set_and_way(*value);
    case 0x07e0: return by_set_and_way(0);
    case 0x0750: caches_empty(1); return false;
    case 0x0870: core_forget_translations(); return true;
    default: return shared_register(name, writing, value);
    }
}

bool system_arm(uint32_t instruction)
{
    if ((instruction & 0x0fffffff) == 0x0320f003)
        return core.is_waiting = true;
    uint32_t number = instruction >> 12 & 15;
    uint32_t name = NAME(instruction >> 21 & 7, instruction >> 16 & 15, instruction & 15,
                         instruction >> 5 & 7);
    bool writing = !(instruction >> 20 & 1);
    uint64_t value = writing ? core_read(number) : 0;
    if (!arm_register(name, writing, &value))
        return false;
    if (!writing)
        core_write(number, value);
    return true;
}
