/* The monitor's codecs, built for the host and called from Python. */
#include "frame.h"
#include "inflate.h"

/* Reads characters, and writes each whole frame out again. Returns how many were damaged. */
int echo_frames(const char *input, size_t size, char *output)
{
    static struct frame_reader reader;
    int damaged = 0;
    reader = (struct frame_reader){0};
    for (size_t i = 0; i < size; i++) {
        enum frame_result result = frame_read(&reader, input[i]);
        if (result == FRAME_READY)
            output += frame_encode(&reader.frame, output);
        damaged += result == FRAME_DAMAGED;
    }
    return damaged;
}
