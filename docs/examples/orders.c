/* Adds up the orders that are open. Build with -DTOGETHER for the better layout. */
#define COUNT 20000

struct order {
    int is_open;
#ifdef TOGETHER
    int cents;
#endif
    char customer[120];
#ifndef TOGETHER
    int cents;
#endif
} orders[COUNT] __attribute__((aligned(64)));

__attribute__((noinline)) static long open_total(void)
{
    long total = 0;
    for (int i = 0; i < COUNT; i++) {
        if (orders[i].is_open)
            total += orders[i].cents;
    }
    return total;
}

int main(void)
{
    for (int i = 0; i < COUNT; i++)
        orders[i].is_open = 1;
    for (int round = 0; round < 20; round++)
        orders[round].cents = open_total();
    return 0;
}
