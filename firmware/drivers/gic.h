/* The registers that every version of the GIC has for each line. */
#pragma once
#include "support.h"

#define GIC_BIT(irq) (1u << (irq) % 32)
#define GIC_GROUP(base, irq) DEVICE32((base) + 0x80 + (irq) / 32 * 4)
#define GIC_SET_ENABLE(base, irq) DEVICE32((base) + 0x100 + (irq) / 32 * 4)
#define GIC_CLEAR_ENABLE(base, irq) DEVICE32((base) + 0x180 + (irq) / 32 * 4)
#define GIC_PRIORITY(base, irq) DEVICE8((base) + 0x400 + (irq))

#define GIC_FIRST_SHARED 32
#define GIC_FIRST_SPECIAL 1020
#define GIC_PRIORITY_FOR(urgent) ((urgent) ? 0x20 : 0xa0)
