#include "inflate.h"

#define LONGEST_CODE 15
#define LITERAL_SYMBOLS 288
#define DISTANCE_SYMBOLS 32
#define LENGTH_SYMBOLS 19
#define END_OF_BLOCK 256

struct stream {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_start, *out_end;
    uint32_t bits, bit_count;
    bool failed;
};

/* A canonical Huffman code: how many codes each length has, and the symbols in code order. */
struct code {
    uint16_t counts[LONGEST_CODE + 1];
    uint16_t symbols[LITERAL_SYMBOLS];
};

static uint32_t take(struct stream *stream, uint32_t count)
{
    for (; stream->bit_count < count; stream->bit_count += 8) {
        if (stream->in == stream->in_end)
            stream->failed = true;
        else
            stream->bits |= (uint32_t)*stream->in++ << stream->bit_count;
    }
    uint32_t value = stream->bits & ((1u << count) - 1);
    stream->bits >>= count;
    stream->bit_count -= count;
    return value;
}

static void put(struct stream *stream, uint8_t byte)
{
    if (stream->out == stream->out_end)
        stream->failed = true;
    else
        *stream->out++ = byte;
}

static void build_code(struct code *code, const uint8_t *lengths, uint32_t symbols)
{
    uint32_t placed = 0;
    for (uint32_t length = 1; length <= LONGEST_CODE; length++) {
        code->counts[length] = 0;
        for (uint32_t symbol = 0; symbol < symbols; symbol++) {
            if (lengths[symbol] == length) {
                code->symbols[placed++] = symbol;
                code->counts[length]++;
            }
        }
    }
}

static uint32_t take_symbol(struct stream *stream, const struct code *code)
{
    uint32_t rank = 0, shorter = 0;
    for (uint32_t length = 1; length <= LONGEST_CODE; length++) {
        rank = rank << 1 | take(stream, 1);
        if (rank < code->counts[length])
            return code->symbols[shorter + rank];
        rank -= code->counts[length];
        shorter += code->counts[length];
    }
    stream->failed = true;
    return 0;
}

/* Lengths and distances share a scheme: each group of 2^group_bits symbols adds an extra bit. */
static uint32_t take_amount(struct stream *stream, uint32_t symbol, uint32_t group_bits)
{
    uint32_t group = 1u << group_bits;
    if (symbol < group)
        return symbol;
    uint32_t extra = (symbol >> group_bits) - 1;
    return ((group + (symbol & (group - 1))) << extra) + take(stream, extra);
}

static void expand(struct stream *stream, const uint8_t *lengths, uint32_t literal_count,
                   uint32_t distance_count)
{
    struct code literals, distances;
    build_code(&literals, lengths, literal_count);
    build_code(&distances, lengths + literal_count, distance_count);
    while (!stream->failed) {
        uint32_t symbol = take_symbol(stream, &literals);
        if (symbol == END_OF_BLOCK)
            return;
        if (symbol < END_OF_BLOCK) {
            put(stream, symbol);
            continue;
        }
        uint32_t length = symbol == 285 ? 258 : 3 + take_amount(stream, symbol - 257, 2);
        uint32_t distance = 1 + take_amount(stream, take_symbol(stream, &distances), 1);
        if (distance > (size_t)(stream->out - stream->out_start))
            stream->failed = true;
        while (length-- && !stream->failed)
            put(stream, *(stream->out - distance));
    }
}

static void stored_block(struct stream *stream)
{
    take(stream, stream->bit_count);
    uint32_t size = take(stream, 16);
    take(stream, 16);
    while (size-- && !stream->failed)
        put(stream, take(stream, 8));
}

static void fixed_block(struct stream *stream)
{
    uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
    for (uint32_t i = 0; i < sizeof lengths; i++)
        lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < LITERAL_SYMBOLS ? 8 : 5;
    expand(stream, lengths, LITERAL_SYMBOLS, DISTANCE_SYMBOLS);
}

static void dynamic_block(struct stream *stream)
{
    static const uint8_t order[LENGTH_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                  11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
    uint32_t literal_count = 257 + take(stream, 5);
    uint32_t distance_count = 1 + take(stream, 5);
    uint32_t given = 4 + take(stream, 4);
    for (uint32_t i = 0; i < LENGTH_SYMBOLS; i++)
        lengths[order[i]] = i < given ? take(stream, 3) : 0;
    struct code length_code;
    build_code(&length_code, lengths, LENGTH_SYMBOLS);

    uint32_t filled = 0, total = literal_count + distance_count;
    while (filled < total && !stream->failed) {
        uint32_t symbol = take_symbol(stream, &length_code);
        uint32_t length = symbol < 16 ? symbol : 0, repeat = 1;
        if (symbol == 16 && filled) {
            length = lengths[filled - 1];
            repeat = 3 + take(stream, 2);
        } else if (symbol > 16) {
            repeat = symbol == 17 ? 3 + take(stream, 3) : 11 + take(stream, 7);
        }
        while (repeat-- && filled < total)
            lengths[filled++] = length;
    }
    if (!stream->failed)
        expand(stream, lengths, literal_count, distance_count);
}

bool inflate(uint8_t *to, size_t size, const uint8_t *from, size_t from_size)
{
    struct stream stream = {from, from + from_size, to, to, to + size, 0, 0, false};
    for (bool last = false; !last && !stream.failed;) {
        last = take(&stream, 1);
        switch (take(&stream, 2)) {
        case 0: stored_block(&stream); break;
        case 1: fixed_block(&stream); break;
        case 2: dynamic_block(&stream); break;
        default: return false;
        }
    }
    return !stream.failed && stream.out == stream.out_end;
}
