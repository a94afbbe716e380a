/* One loop, chosen by PATTERN, that touches the same addresses on every machine. */
#include <stdint.h>

#define WORDS (1 << 19)
#define SIDE 600

static _Alignas(4096) volatile uint32_t words[WORDS];

__attribute__((noipa)) void work(void)
{
    uint32_t seed = 1;
    for (uint32_t i = 0; i < 2 * SIDE * SIDE; i++) {
        seed = seed * 1664525 + 1013904223;
        if (PATTERN == 0)
            words[i * 5 % WORDS];
        else if (PATTERN == 1)
            words[(seed >> 13) >> (i % 4 * 2)]++;
        else
            words[i % SIDE * SIDE + i / SIDE % SIDE] = i;
    }
}

int main(void)
{
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = i;
    work();
    return 0;
}
