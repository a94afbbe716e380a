/* Fails in the way that its argument names. Tests look for the comments. */
#include <stdlib.h>
#include <string.h>

static volatile int depth;

__attribute__((noipa)) static void scribble(volatile int *where)
{
    *where = 1; /* write */
}

__attribute__((noipa)) static int descend(volatile char *above)
{
    volatile char frame[4000];
    frame[0] = above[0];
    return ++depth ? descend(frame) + frame[0] : 0;
}

__attribute__((noipa)) static int misread(volatile int *where)
{
    return *where; /* unaligned */
}

int main(int count, char **arguments)
{
    const char *how = arguments[count - 1];
    static int aligned[2];
    if (!strcmp(how, "write"))
        scribble((int *)0x10);
    if (!strcmp(how, "jump"))
        ((void (*)(void))0x20)();
    if (!strcmp(how, "recurse"))
        return descend(arguments[0]);
    if (!strcmp(how, "unaligned"))
        return misread((int *)((char *)aligned + 1));
    if (!strcmp(how, "abort"))
        abort();
    while (!strcmp(how, "spin"))
        depth++;
    return 0;
}
