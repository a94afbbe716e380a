/* The little that the monitor needs of a C library. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define DEVICE32(address) (*(volatile uint32_t *)(address))
#define DEVICE16(address) (*(volatile uint16_t *)(address))
#define DEVICE8(address) (*(volatile uint8_t *)(address))

/* For large buffers that need no zeroing at start-up. */
#define UNINITIALISED __attribute__((section(".bss.uninitialised")))

void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int value, size_t size);
bool strings_equal(const char *a, const char *b);

/* 32-bit cores have no instruction for this. `remainder` may be NULL. */
uint64_t divide(uint64_t dividend, uint32_t divisor, uint32_t *remainder);
