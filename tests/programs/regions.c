/* Regions and functions whose lengths are known. */
#include <pmutui.h>

#define NOPS(count) __asm__ volatile(".rept " #count "\n nop\n .endr")

#ifdef __aarch64__
#define RETURN "ret"
#else
#define RETURN "bx lr"
#endif

/* 100 instructions, with its return. */
void hundred(void);
__asm__(".text\n.balign 4\n.global hundred\n.type hundred, %function\n"
        "hundred:\n.rept 99\n nop\n .endr\n" RETURN "\n.size hundred, . - hundred");

__attribute__((noipa)) int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(void)
{
    const char *outer = "outer", *inner = "inner";
    __asm__ volatile("" : "+r"(outer), "+r"(inner));
    for (int i = 0; i < 3; i++) {
        pmu_begin("empty");
        pmu_end();
    }
    pmu_begin(outer);
    NOPS(10);
    pmu_begin(inner);
    NOPS(250);
    pmu_end();
    pmu_end();
    for (int i = 0; i < 5; i++)
        hundred();
    pmu_begin("recursion");
    int result = fibonacci(15);
    pmu_end();
    return result != 610;
}
