/* matmul [SIDE=128] [REPEATS=4]: multiplies square matrices of floats the textbook way. */
#include "kernels.h"

#define LARGEST_SIDE 8192

int main(void)
{
    unsigned long side = argument(1, 128), repeats = argument(2, 4);
    if (!side || side > LARGEST_SIDE)
        fail("the side must be from 1 to 8192");
    float *a = make_matrix(side), *b = make_matrix(side), *product = make_matrix(side);
    while (repeats--) {
        pmu_begin("multiply");
        multiply(product, a, b, side);
        pmu_end();
    }
    print_result("first element", (uint32_t)product[0]);
    return 0;
}
