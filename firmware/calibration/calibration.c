/* Shows the host what markers and function probes add to the counts. The host probes `probed`. */
#include "payload.h"

#define CALLS 64

NAMED void probed(void)
{
    __asm__ volatile("");
}

NAMED void unprobed(void)
{
    __asm__ volatile("");
}

/* A call that the compiler saves no registers around. */
#define CALL(function) __asm__ volatile("bl " #function ::"X"(function) : "lr")

/* `name` is already in a register, so that nothing but the markers is counted. */
#define MEASURE(label, work) \
    for (int call = 0; call < CALLS; call++) { \
        const char *name = label, *inner = "inner"; \
        __asm__ volatile("" : "+r"(name), "+r"(inner)); \
        pmu_begin(name); \
        work; \
        pmu_end(); \
    }

int main(void)
{
    MEASURE("empty", )
    MEASURE("around markers", pmu_begin(inner); pmu_end())
    MEASURE("around a probe", CALL(probed))
    MEASURE("around a call", CALL(unprobed))
    return 0;
}
