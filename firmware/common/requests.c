#include "requests.h"

#include "inflate.h"
#include "journal.h"

enum status requests_dispatch(const struct handler *handlers, size_t count, bool is_idle,
                              const struct frame *command, struct frame *reply)
{
    uint8_t code = command->code;
    if (code >= count || !handlers[code].execute || command->size < handlers[code].size)
        return STATUS_BAD_COMMAND;
    if (handlers[code].needs_idle && !is_idle)
        return STATUS_RUNNING;
    struct request request = {command->payload, command->size - handlers[code].size, reply};
    return handlers[code].execute(&request);
}

void *reply_with(struct request *request, size_t size)
{
    request->reply->size = size;
    return memset(request->reply->payload, 0, size);
}

enum status request_write(struct request *request)
{
    const struct write *command = request->body;
    uint8_t *to = store_range(command->address, request->data_size);
    if (!to)
        return STATUS_BAD_ADDRESS;
    memcpy(to, command->data, request->data_size);
    return STATUS_OK;
}

enum status request_inflate(struct request *request)
{
    const struct inflate *command = request->body;
    uint8_t *to = store_range(command->address, command->size);
    const uint8_t *from = store_range(command->source, command->source_size);
    if (!to || !from)
        return STATUS_BAD_ADDRESS;
    return inflate(to, command->size, from, command->source_size) ? STATUS_OK : STATUS_BAD_DATA;
}

enum status request_checksum(struct request *request)
{
    const struct checksum *command = request->body;
    const uint8_t *data = store_range(command->address, command->size);
    struct frame *reply = request->reply;
    if (!data)
        return STATUS_BAD_ADDRESS;
    for (uint32_t left = command->size; left && reply->size < LIMIT_DATA; reply->size += 4) {
        uint32_t size = MIN(left, command->block);
        *(uint32_t *)(reply->payload + reply->size) = crc32(data, size);
        data += size;
        left -= size;
    }
    return STATUS_OK;
}

enum status request_poll(struct request *request)
{
    const struct poll *command = request->body;
    if (!journal_release(command->offset))
        return STATUS_BAD_ADDRESS;
    if (command->snapshot)
        program_snapshot();
    struct journal_chunk *chunk = reply_with(request, sizeof *chunk);
    chunk->end = journal_end();
    request->reply->size += journal_copy(chunk->data, MIN(command->most, (uint32_t)LIMIT_DATA));
    return STATUS_OK;
}
