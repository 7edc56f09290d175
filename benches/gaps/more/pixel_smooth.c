// Averages each RGBA pixel with the smoothed one before it; the channels are carried as `int`.
// call: pixel_smooth(u8[4*n], u8[4*n], n)
#include <stddef.h>
#include <stdint.h>

void pixel_smooth(uint8_t *restrict out, const uint8_t *in, size_t n)
{
    int r = 0, g = 0, b = 0, a = 0;
    for (size_t i = 0; i < n; i++, in += 4, out += 4) {
        out[0] = r = (r + in[0] + 1) >> 1;
        out[1] = g = (g + in[1] + 1) >> 1;
        out[2] = b = (b + in[2] + 1) >> 1;
        out[3] = a = (a + in[3] + 1) >> 1;
    }
}
