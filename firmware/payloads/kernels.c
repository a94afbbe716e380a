#include "kernels.h"

NAMED unsigned long read_strided(const volatile uint8_t *bytes, unsigned long range,
                                 unsigned long stride, unsigned long reads)
{
    unsigned long sum = 0;
    for (unsigned long offset = 0; reads; reads--) {
        sum += bytes[offset];
        offset = offset + stride < range ? offset + stride : 0;
    }
    return sum;
}

/* Sattolo's shuffle. */
NAMED struct node *make_ring(unsigned long count)
{
    struct node *nodes = allocate(count * sizeof *nodes);
    uint32_t seed = 1;
    for (unsigned long i = 0; i < count; i++)
        nodes[i].next = &nodes[i];
    for (unsigned long i = count - 1; i > 0; i--) {
        struct node *other = &nodes[(uint64_t)next_random(&seed) * i >> 32], *next = other->next;
        other->next = nodes[i].next;
        nodes[i].next = next;
    }
    return nodes;
}

NAMED struct node *follow(struct node *node, unsigned long steps)
{
    while (steps--)
        node = node->next;
    return node;
}

NAMED float *make_matrix(unsigned long side)
{
    float *matrix = allocate(side * side * sizeof *matrix);
    uint32_t seed = side;
    for (unsigned long i = 0; i < side * side; i++)
        matrix[i] = next_random(&seed) >> 29;
    return matrix;
}

NAMED void multiply(float *product, const float *a, const float *b, unsigned long side)
{
    for (unsigned long row = 0; row < side; row++) {
        for (unsigned long column = 0; column < side; column++) {
            float sum = 0;
            for (unsigned long k = 0; k < side; k++)
                sum += a[row * side + k] * b[k * side + column];
            product[row * side + column] = sum;
        }
    }
}
