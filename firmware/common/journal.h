/* All that happens in a run, in order. Bytes stay here until the host has said it has them. */
#pragma once
#include "protocol.h"
#include "support.h"

/* `backlog` bounds the unread output and overflows; other records use the room beyond it. */
void journal_reset(uint32_t backlog);
bool journal_backlog_allows(size_t size);
bool journal_has_room_for_snapshot(void);

void journal_add(uint8_t code, const void *fixed, size_t fixed_size, const void *data, size_t size);
#define JOURNAL_ADD(code, record, data, size) journal_add(code, &(record), sizeof(record), data, size)

bool journal_release(uint32_t offset);
size_t journal_copy(uint8_t *to, size_t most);
uint32_t journal_end(void);
uint32_t journal_unread(void);
