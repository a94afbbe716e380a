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

#define BEGIN PMUTUI_ARGUMENT PMUTUI_CALL(PMUTUI_BEGIN_CALL) "\n\t"
#define END PMUTUI_CALL(PMUTUI_END_CALL) "\n\t"

/* One statement, so that the compiler can schedule nothing of its own between the markers. */
#define MEASURE(name, work) \
    for (int call = 0; call < CALLS; call++) \
        __asm__ volatile(BEGIN work "\n\t" END \
                         : \
                         : "r"(name), "r"("inner"), "X"(probed), "X"(unprobed) \
                         : PMUTUI_CLOBBERS, LINK)

#ifdef __x86_64__
#define GETPID 39
#define INNER_ARGUMENT "movq %1, %%rdi\n\t"
#define CALL "call "
#define LINK "cc"
#elif defined(__aarch64__)
#define GETPID 172
#define INNER_ARGUMENT "mov x0, %1\n\t"
#define CALL "bl "
#define LINK "lr"
#else
#define GETPID 20
#define INNER_ARGUMENT "mov r0, %1\n\t"
#define CALL "bl "
#define LINK "lr"
#endif

#define BEGIN_INNER INNER_ARGUMENT PMUTUI_CALL(PMUTUI_BEGIN_CALL) "\n\t"

/* A system call that does nothing, and the same instructions with no trap in them. */
#define TRAP PMUTUI_CALL(GETPID)
#define NO_TRAP PMUTUI_SEQUENCE(GETPID, "nop")

int main(void)
{
    MEASURE("around a trap", TRAP);
    MEASURE("around no trap", NO_TRAP);
    MEASURE("empty", "");
    MEASURE("around markers", BEGIN_INNER END);
    MEASURE("around a probe", CALL "probed");
    MEASURE("around a call", CALL "unprobed");
    return 0;
}
