/* storm [MICROSECONDS=50] [ROUNDS=40]: works under a storm of timer interrupts, which it handles. */
#include "kernels.h"

static volatile unsigned long interrupts;

NAMED static void on_interrupt(int signal)
{
    (void)signal;
    for (volatile int work = 0; work < 400; work++) {
    }
    interrupts++;
}

int main(void)
{
    unsigned long microseconds = argument(1, 50), rounds = argument(2, 40);
    float *a = make_matrix(48), *product = make_matrix(48);
    if (!microseconds)
        fail("the interval must be at least 1");
    call_every(microseconds, on_interrupt);
    while (rounds--)
        multiply(product, a, a, 48);
    call_every(0, on_interrupt);
    print_result("first element", (uint32_t)product[0]);
    print_result("interrupts", interrupts);
    return 0;
}
