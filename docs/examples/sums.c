/* Fills and sums an array: a small program to compare builds of. */
#include <stdio.h>

#define COUNT 2000

static int numbers[COUNT];

__attribute__((noinline)) void fill(void)
{
    for (int i = 0; i < COUNT; i++)
        numbers[i] = i * 7919 % 1009;
}

__attribute__((noinline)) int sum(void)
{
    int total = 0;
    for (int i = 0; i < COUNT; i++)
        total += numbers[i];
    return total;
}

int main(void)
{
    int total = 0;
    for (int round = 0; round < 20; round++) {
        fill();
        total += sum();
    }
    printf("%d\n", total);
}
