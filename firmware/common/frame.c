#include "frame.h"

#define WIRE_BYTES(whole) ((uint8_t *)(whole) + offsetof(struct frame, sequence))

/* The CRC of any message followed by its own CRC. */
#define CRC_RESIDUE 0x2144df1c

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

uint32_t crc32(const uint8_t *data, size_t size)
{
    static uint32_t table[256];
    if (!table[255]) {
        for (uint32_t byte = 0; byte < 256; byte++) {
            uint32_t value = byte;
            for (int bit = 0; bit < 8; bit++)
                value = value >> 1 ^ (value & 1 ? 0xedb88320 : 0);
            table[byte] = value;
        }
    }
    uint32_t crc = ~0u;
    while (size--)
        crc = crc >> 8 ^ table[(crc ^ *data++) & 0xff];
    return ~crc;
}

static int digit_value(uint8_t character)
{
    if (character >= 'A' && character <= 'Z')
        return character - 'A';
    if (character >= 'a' && character <= 'z')
        return character - 'a' + 26;
    if (character >= '0' && character <= '9')
        return character - '0' + 52;
    return character == '+' ? 62 : character == '/' ? 63 : -1;
}

static enum frame_result finish(struct frame_reader *reader)
{
    bool whole = reader->open && !reader->damaged && reader->length >= FRAME_HEADER + FRAME_CRC;
    reader->open = false;
    if (!whole || crc32(WIRE_BYTES(&reader->frame), reader->length) != CRC_RESIDUE)
        return FRAME_DAMAGED;
    reader->frame.size = reader->length - FRAME_HEADER - FRAME_CRC;
    return FRAME_READY;
}

enum frame_result frame_read(struct frame_reader *reader, uint8_t character)
{
    if (character == '{') {
        reader->length = reader->bit_count = 0;
        reader->open = true;
        reader->damaged = false;
    } else if (character == '}') {
        return finish(reader);
    } else if (reader->open) {
        int digit = digit_value(character);
        if (digit < 0 || reader->length == FRAME_HEADER + FRAME_PAYLOAD + FRAME_CRC) {
            reader->damaged = true;
            return FRAME_NONE;
        }
        reader->bits = reader->bits << 6 | digit;
        reader->bit_count += 6;
        if (reader->bit_count >= 8) {
            reader->bit_count -= 8;
            WIRE_BYTES(&reader->frame)[reader->length++] = reader->bits >> reader->bit_count;
        }
    }
    return FRAME_NONE;
}

size_t frame_encode(struct frame *frame, char *text)
{
    uint8_t *bytes = WIRE_BYTES(frame);
    size_t size = FRAME_HEADER + frame->size;
    uint32_t crc = crc32(bytes, size);
    for (int shift = 0; shift < 32; shift += 8)
        bytes[size++] = crc >> shift;

    char *out = text;
    uint32_t bits = 0, bit_count = 0;
    *out++ = '{';
    for (size_t i = 0; i < size; i++) {
        bits = bits << 8 | bytes[i];
        for (bit_count += 8; bit_count >= 6; bit_count -= 6)
            *out++ = alphabet[bits >> (bit_count - 6) & 63];
    }
    if (bit_count)
        *out++ = alphabet[bits << (6 - bit_count) & 63];
    *out++ = '}';
    *out = '\0';
    return out - text;
}
