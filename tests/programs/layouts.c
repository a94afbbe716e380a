/* Three ways to miss the cache, each beside data that does not. Arguments: which, and rounds. */
#include "payload.h"

#define COUNT 16384
#define SIDE 520

struct particle {
    double position[3], velocity[3];
    char label[40];
    int mass, charge;
    char spare[32];
} particles[COUNT];

struct item {
    struct item *next;
    char key[56];
    int weight;
    char spare[60];
} items[COUNT];

struct cell {
    int colour, height;
} matrix[SIDE][SIDE];

int factors[16];

__attribute__((noipa)) int sum_masses(void)
{
    int sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum += particles[i].mass;
    return sum;
}

__attribute__((noipa)) int walk_list(const struct item *item)
{
    int sum = 0;
    for (; item; item = item->next)
        sum += item->key[0] * 3 + sum / 7;
    return sum;
}

__attribute__((noipa)) int sum_columns(void)
{
    int sum = 0;
    for (int column = 0; column < SIDE; column += 16) {
        for (int row = 0; row < SIDE; row++)
            sum += matrix[row][column].height * factors[column & 15];
    }
    return sum;
}

int main(void)
{
    unsigned long which = argument(1, 0);
    int sum = 0;
    for (unsigned i = 0; which == 1 && i + 1 < COUNT; i++)
        items[i * 4099 % COUNT].next = &items[(i + 1) * 4099 % COUNT];
    for (unsigned long round = 0, rounds = argument(2, 12); round < rounds; round++)
        sum += which == 0 ? sum_masses() : which == 1 ? walk_list(items) : sum_columns();
    return sum;
}
