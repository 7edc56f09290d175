// Multiplies Q15 complex samples by the conjugate of an oscillator.
// call: iq_mix_q15(i16[2*n], i16[2*n]{-23170..23170}, i16[2*n], n)
#include <stddef.h>
#include <stdint.h>

void iq_mix_q15(const int16_t *restrict x, const int16_t *restrict osc, int16_t *restrict y, size_t n)
{
    for (size_t i = 0; i < 2 * n; i += 2) {
        y[i] = (int16_t)((x[i] * osc[i] + x[i + 1] * osc[i + 1] + 16384) >> 15);
        y[i + 1] = (int16_t)((x[i + 1] * osc[i] - x[i] * osc[i + 1] + 16384) >> 15);
    }
}
