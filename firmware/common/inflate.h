#pragma once
#include "support.h"

/* Expands a raw DEFLATE stream (RFC 1951). True if it was valid and gave exactly `size` bytes. */
bool inflate(uint8_t *to, size_t size, const uint8_t *from, size_t from_size);
