/* chase [RANGE=4M] [STEPS=4M]: follows pointers in random order, one to a 64-byte line. */
#include "kernels.h"

int main(void)
{
    unsigned long count = argument(1, 4 << 20) / sizeof(struct node), steps = argument(2, 4 << 20);
    if (!count)
        fail("the range must be at least 64");
    struct node *ring = make_ring(count);
    pmu_begin("chase");
    struct node *last = follow(ring, steps);
    pmu_end();
    print_result("ended at node", last - ring);
    return 0;
}
