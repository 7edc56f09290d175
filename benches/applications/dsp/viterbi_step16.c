// One add-compare-select step over the sixteen states of a convolutional decoder.
// call: viterbi_step16(i16[16]{0..9000}, i16[8]{-500..500}, i16[16], u8[16])
#include <stddef.h>
#include <stdint.h>

void viterbi_step16(const int16_t *restrict old, const int16_t *restrict branch, int16_t *restrict next, uint8_t *restrict choice)
{
    for (int s = 0; s < 8; s++) {
        int16_t a = (int16_t)(old[s] + branch[s]), b = (int16_t)(old[s + 8] - branch[s]);
        int16_t c = (int16_t)(old[s] - branch[s]), d = (int16_t)(old[s + 8] + branch[s]);
        next[2 * s] = a < b ? a : b;
        next[2 * s + 1] = c < d ? c : d;
        choice[2 * s] = a >= b;
        choice[2 * s + 1] = c >= d;
    }
}
