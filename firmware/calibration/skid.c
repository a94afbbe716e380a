/* One load that always misses, then a run of instructions for its samples to land in. */
#include "payload.h"

#define RANGE (8u << 20)
#define STRIDE (4096 + 64)

#ifdef __x86_64__
#define LOAD "movl (%rdi), %eax"
#define RETURN "ret"
#elif defined(__aarch64__)
#define LOAD "ldr w1, [x0]"
#define RETURN "ret"
#else
#define LOAD "ldr r1, [r0]"
#define RETURN "bx lr"
#endif

void lone_load(const void *address);
__asm__(".global lone_load\n.type lone_load, %function\nlone_load: " LOAD "\n"
        ".rept 255\n nop\n .endr\n" RETURN "\n.size lone_load, . - lone_load");

int main(void)
{
    const char *bytes = allocate(RANGE);
    for (unsigned offset = 0; offset < RANGE; offset += STRIDE)
        lone_load(bytes + offset);
    return 0;
}
