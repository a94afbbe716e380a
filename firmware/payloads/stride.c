/* stride [RANGE=1M] [STRIDE=64] [READS=4M]: reads one byte in every STRIDE, round and round. */
#include "kernels.h"

int main(void)
{
    unsigned long range = argument(1, 1 << 20), stride = argument(2, 64);
    unsigned long reads = argument(3, 4 << 20);
    if (!range || !stride)
        fail("the range and the stride must be at least 1");
    const uint8_t *bytes = allocate(range);
    pmu_begin("reads");
    read_strided(bytes, range, stride, reads);
    pmu_end();
    print_result("reads", reads);
    return 0;
}
