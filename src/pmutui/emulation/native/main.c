/* Usage: model SETUP ATTRIBUTION. Standard input and output are the board's UART. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "model.h"

#define SLICE_CYCLES 400000
#define LONGEST_WAIT_MS 1000

struct setup setup;
uint8_t *ram;

static uint8_t input[4096], output[4096];
static size_t input_read, input_size, output_size;

static void flush_output(void)
{
    for (size_t sent = 0; sent < output_size;) {
        ssize_t size = write(STDOUT_FILENO, output + sent, output_size - sent);
        if (size <= 0)
            exit(0);
        sent += size;
    }
    output_size = 0;
}

bool console_can_read(void)
{
    return input_read < input_size;
}

uint8_t console_read(void)
{
    return console_can_read() ? input[input_read++] : 0;
}

void console_write(uint8_t byte)
{
    output[output_size++] = byte;
    if (output_size == sizeof output)
        flush_output();
}

static void await_input(int milliseconds)
{
    struct pollfd console = {STDIN_FILENO, POLLIN, 0};
    if (core.is_hung)
        input_read = input_size;
    if (poll(&console, !console_can_read(), milliseconds) <= 0)
        return;
    ssize_t size = read(STDIN_FILENO, input, sizeof input);
    if (size <= 0)
        exit(0);
    input_read = 0;
    input_size = size;
}

static uint64_t real_cycles(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec * 1000000ull + now.tv_nsec / 1000) * setup.config.megahertz;
}

/* While the core waits, the board's time passes as the host's does. */
static void wait_for_interrupt(void)
{
    uint64_t due = core.is_hung ? NEVER : devices_next_timer(), began = real_cycles();
    uint64_t left = due > board_cycles() ? due - board_cycles() : 0;
    uint64_t milliseconds = left / (1000 * setup.config.megahertz);
    await_input(milliseconds < LONGEST_WAIT_MS ? milliseconds : LONGEST_WAIT_MS);
    uint64_t waited = real_cycles() - began;
    core.idle_cycles += milliseconds && waited < left ? waited : left;
}

static bool load(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file || fread(&setup, sizeof setup, 1, file) != 1)
        return false;
    uint8_t *block = calloc(1, setup.config.ram_size + 4096);
    if (!block)
        return false;
    ram = block + -(uintptr_t)block % 4096;
    uint64_t offset = setup.config.entry - setup.config.ram_base;
    return fread(ram + offset, 1, setup.config.ram_size - offset, file) && !fclose(file);
}

int main(int count, char **arguments)
{
    if (count != 3 || !load(arguments[1])) {
        perror("cannot set the model up");
        return 1;
    }
    attribution_open(arguments[2]);
    caches_init();
    core_init();
    for (;;) {
        flush_output();
        if (core.is_hung || (core.is_waiting && !devices_signal())) {
            wait_for_interrupt();
            continue;
        }
        await_input(0);
        attribution_follow_host();
        core_run(SLICE_CYCLES);
    }
}
