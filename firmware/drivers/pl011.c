/* Arm's PL011 UART, at the speed that U-Boot set. */
#include "boot.h"
#include "drivers.h"
#include "memory.h"

#define DATA DEVICE32(base)
#define FLAGS DEVICE32(base + 0x18)
#define INTERRUPT_MASK DEVICE32(base + 0x38)

enum { RECEIVE_EMPTY = 1 << 4, TRANSMIT_FULL = 1 << 5 };
enum { ON_RECEIVE = 1 << 4 | 1 << 6, ON_TRANSMIT = 1 << 5 };

static uintptr_t base;
static uint32_t inherited_mask;

static void init(void)
{
    base = memory_map_device(boot.config.uart_base, 0x100);
    inherited_mask = INTERRUPT_MASK;
    INTERRUPT_MASK = ON_RECEIVE;
    irq_enable(boot.config.uart_irq, PRIORITY_OTHER);
}

static void release(void)
{
    INTERRUPT_MASK = inherited_mask;
}

static int read(void)
{
    return FLAGS & RECEIVE_EMPTY ? -1 : (int)(DATA & 0xff);
}

static size_t write(const char *text)
{
    size_t sent = 0;
    while (text[sent] && !(FLAGS & TRANSMIT_FULL))
        DATA = text[sent++];
    INTERRUPT_MASK = ON_RECEIVE | (text[sent] ? ON_TRANSMIT : 0);
    return sent;
}

const struct console pl011_console = {init, release, read, write};
