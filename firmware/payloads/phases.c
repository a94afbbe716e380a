/* phases [ROUNDS=1]: streams, chases and multiplies in turn, as load swells and ebbs. 0 never ends. */
#include "kernels.h"

#define RANGE (2ul << 20)
#define SIDE 48
#define BEATS 96
#define LONGEST_REST_US 24000

/* Work alternates with rest, so that rates move even where every instruction takes one cycle. */
static void rest(unsigned long beat)
{
    unsigned long from_peak = beat < BEATS / 2 ? BEATS / 2 - beat : beat - BEATS / 2;
    pause_microseconds(4000 + from_peak * (2 * LONGEST_REST_US / BEATS));
}

int main(void)
{
    unsigned long rounds = argument(1, 1);
    const uint8_t *bytes = allocate(RANGE);
    struct node *node = make_ring(RANGE / sizeof *node);
    float *a = make_matrix(SIDE), *b = make_matrix(SIDE), *product = make_matrix(SIDE);
    for (unsigned long round = 1; !rounds || round <= rounds; round++) {
        for (unsigned long beat = 0; beat < BEATS; rest(beat++)) {
            pmu_begin("stream");
            read_strided(bytes, RANGE, 64, 300000);
            pmu_end();
        }
        for (unsigned long beat = 0; beat < BEATS; rest(beat++)) {
            pmu_begin("chase");
            node = follow(node, 300000);
            pmu_end();
        }
        for (unsigned long beat = 0; beat < BEATS; rest(beat++)) {
            pmu_begin("multiply");
            multiply(product, a, b, SIDE);
            pmu_end();
        }
        print_result("finished round", round);
    }
    return 0;
}
