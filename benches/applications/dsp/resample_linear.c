// Resamples 16-bit audio by linear interpolation, at a position in 16.16 fixed point.
// call: resample_linear(i16[2*n+2], i16[n], n, 1234, 71332)
#include <stddef.h>
#include <stdint.h>

void resample_linear(const int16_t *restrict in, int16_t *restrict out, int n, uint32_t position, uint32_t step)
{
    for (int i = 0; i < n; i++, position += step) {
        int a = in[position >> 16], b = in[(position >> 16) + 1];
        int fraction = (position & 0xffff) >> 2;
        out[i] = (int16_t)(a + ((b - a) * fraction >> 14));
    }
}
