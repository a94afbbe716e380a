/* Switching between U-Boot's control registers, the monitor's, and those of a run. */
#include "world.h"

volatile bool cpu_skipped_instruction;

static struct world uboot, idle, current;
static struct {
    enum auxiliary which;
    uint64_t inherited;
    bool changed;
} auxiliary;

void cpu_take_over(void)
{
    world_save(&uboot);
    world_prepare(&idle, &uboot);
    current = idle;
    cpu_switch_to_monitor();
}

void cpu_switch_to_uboot(void)
{
    world_load(&uboot);
}

void cpu_switch_to_monitor(void)
{
    world_load(&current);
}

void cpu_apply_conditions(const struct run *run, struct start_record *read_back)
{
    bool fp = run->flags & RUN_FLAG_FP;
    if (run->sctlr_set || run->sctlr_clear || !fp) {
        current.sctlr = (current.sctlr & ~(uintptr_t)run->sctlr_clear) | run->sctlr_set;
        fp_enable(&current, fp);
        cpu_switch_to_monitor();
    }
    auxiliary.which = run->auxiliary;
    auxiliary.inherited = auxiliary_read(auxiliary.which);
    uint64_t wanted = (auxiliary.inherited & ~run->auxiliary_clear) | run->auxiliary_set;
    auxiliary.changed = wanted != auxiliary.inherited;
    if (auxiliary.changed)
        auxiliary_write(auxiliary.which, wanted);

    read_back->auxiliary = auxiliary_read(auxiliary.which);
    read_back->sctlr = READ_REGISTER(SCTLR);
    read_back->fp = fp_is_enabled();
}

void cpu_restore_conditions(void)
{
    if (auxiliary.changed)
        auxiliary_write(auxiliary.which, auxiliary.inherited);
    if (current.sctlr != idle.sctlr || current.cpacr != idle.cpacr) {
        current = idle;
        cpu_switch_to_monitor();
    }
}
