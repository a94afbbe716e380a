/* What the monitor asks of a board's devices. Each `release` undoes its `init`. */
#pragma once
#include "support.h"

struct console {
    void (*init)(void);
    void (*release)(void);
    /* The next byte, or -1. */
    int (*read)(void);
    /* Sends the start of a string, and returns how much of it. */
    size_t (*write)(const char *text);
};

extern const struct console pl011_console, uboot_console;

/* Looks for U-Boot's jump table, given its global data and an address in its code. */
bool uboot_console_find(uintptr_t uboot_data, uintptr_t uboot_code);

#define IRQ_NONE 1023u
enum priority { PRIORITY_PMU = 0x20, PRIORITY_OTHER = 0xa0 };

void irq_init(void);
void irq_release(void);
/* Number 0 stands for a line that the board does not have. */
void irq_enable(uint32_t irq, enum priority priority);
void irq_disable(uint32_t irq);
uint32_t irq_claim(void);
/* Ends the claimed interrupt, if there is one. */
void irq_finish(void);

void timer_init(void);
void timer_release(void);
uint32_t timer_hz(void);
uint64_t timer_now(void);
void timer_set(uint64_t deadline);
void timer_stop(void);

void watchdog_init(void);
void watchdog_feed(void);
