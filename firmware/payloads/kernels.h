/* The loops that the payloads are made of. */
#pragma once
#include "payload.h"

struct node {
    _Alignas(64) struct node *next;
};

unsigned long read_strided(const volatile uint8_t *bytes, unsigned long range, unsigned long stride,
                           unsigned long reads);

/* One cycle through all the nodes, in an order that no prefetcher can guess. */
struct node *make_ring(unsigned long count);
struct node *follow(struct node *node, unsigned long steps);

float *make_matrix(unsigned long side);
void multiply(float *product, const float *a, const float *b, unsigned long side);
