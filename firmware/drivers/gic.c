/* GICv1 and GICv2. */
#include "boot.h"
#include "drivers.h"
#include "memory.h"

#define DISTRIBUTOR_CONTROL DEVICE32(distributor)
#define SET_ENABLE(irq) DEVICE32(distributor + 0x100 + (irq) / 32 * 4)
#define CLEAR_ENABLE(irq) DEVICE32(distributor + 0x180 + (irq) / 32 * 4)
#define PRIORITY(irq) DEVICE8(distributor + 0x400 + (irq))
#define TARGETS(irq) DEVICE8(distributor + 0x800 + (irq))
#define CPU_CONTROL DEVICE32(cpu)
#define PRIORITY_MASK DEVICE32(cpu + 0x04)
#define ACKNOWLEDGE DEVICE32(cpu + 0x0c)
#define END_OF_INTERRUPT DEVICE32(cpu + 0x10)

#define BIT(irq) (1u << (irq) % 32)
#define FIRST_SPECIAL_ID 1020
#define MOST_LINES 3

static uintptr_t distributor, cpu;
static uint32_t claimed = IRQ_NONE;
static struct {
    uint32_t distributor_control, cpu_control, priority_mask, line_count;
    struct line {
        uint16_t irq;
        uint8_t priority, targets;
        bool enabled;
    } lines[MOST_LINES];
} inherited;

void irq_init(void)
{
    distributor = memory_map_device(boot.config.gic_distributor, PAGE_SIZE);
    cpu = memory_map_device(boot.config.gic_cpu, 0x100);
    inherited.distributor_control = DISTRIBUTOR_CONTROL;
    inherited.cpu_control = CPU_CONTROL;
    inherited.priority_mask = PRIORITY_MASK;
    DISTRIBUTOR_CONTROL = inherited.distributor_control | 1;
    PRIORITY_MASK = 0xff;
    CPU_CONTROL = 1;
}

void irq_release(void)
{
    irq_finish();
    while (inherited.line_count) {
        const struct line *line = &inherited.lines[--inherited.line_count];
        if (!line->enabled)
            irq_disable(line->irq);
        PRIORITY(line->irq) = line->priority;
        TARGETS(line->irq) = line->targets;
    }
    CPU_CONTROL = inherited.cpu_control;
    PRIORITY_MASK = inherited.priority_mask;
    DISTRIBUTOR_CONTROL = inherited.distributor_control;
}

void irq_enable(uint32_t irq, enum priority priority)
{
    if (!irq)
        return;
    inherited.lines[inherited.line_count++] =
        (struct line){irq, PRIORITY(irq), TARGETS(irq), SET_ENABLE(irq) & BIT(irq)};
    PRIORITY(irq) = priority;
    /* The targets of a private line read as the core that asks. */
    TARGETS(irq) = TARGETS(0);
    SET_ENABLE(irq) = BIT(irq);
}

void irq_disable(uint32_t irq)
{
    CLEAR_ENABLE(irq) = BIT(irq);
}

uint32_t irq_claim(void)
{
    uint32_t word = ACKNOWLEDGE, irq = word & 0x3ff;
    if (irq >= FIRST_SPECIAL_ID)
        return IRQ_NONE;
    claimed = word;
    return irq;
}

void irq_finish(void)
{
    if (claimed != IRQ_NONE)
        END_OF_INTERRUPT = claimed;
    claimed = IRQ_NONE;
}
