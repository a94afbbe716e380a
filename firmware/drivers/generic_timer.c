/* The architecture's virtual timer. */
#include "arch.h"
#include "boot.h"
#include "drivers.h"

#define TIMER_ENABLE 1
#define PROGRAM_READS_TIME 3

static uint32_t hz;
static uintptr_t inherited_access;

void timer_init(void)
{
    hz = boot.config.timer_hz ?: READ_REGISTER(CNTFRQ);
    inherited_access = READ_REGISTER(CNTKCTL);
    WRITE_REGISTER(CNTKCTL, PROGRAM_READS_TIME);
    irq_enable(boot.config.timer_irq, PRIORITY_OTHER);
}

void timer_release(void)
{
    timer_stop();
    WRITE_REGISTER(CNTKCTL, inherited_access);
}

uint32_t timer_hz(void)
{
    return hz;
}

uint64_t timer_now(void)
{
    cpu_synchronise();
    return READ_REGISTER64(CNTVCT);
}

void timer_set(uint64_t deadline)
{
    WRITE_REGISTER64(CNTV_CVAL, deadline);
    WRITE_REGISTER(CNTV_CTL, TIMER_ENABLE);
    cpu_synchronise();
}

void timer_stop(void)
{
    WRITE_REGISTER(CNTV_CTL, 0);
    cpu_synchronise();
}
