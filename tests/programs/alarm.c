/* A standard timer signal, whose handler uses floating point while the program does. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static volatile int ticks;
static volatile double spoiled = 1;

static void on_tick(int signal)
{
    spoiled = spoiled * 1.0001 + signal;
    ticks++;
}

int main(void)
{
    struct itimerval often = {{0, 200}, {0, 200}};
    signal(SIGALRM, on_tick);
    setitimer(ITIMER_REAL, &often, NULL);
    double sum = 0;
    long passes = 0;
    for (; ticks < 50; passes++)
        sum += 0.5;
    printf("%s\n", sum == passes * 0.5 ? "intact" : "spoiled");
    return 0;
}
