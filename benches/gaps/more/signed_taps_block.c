// Filters a block of bytes, whose width is given at run time, with four signed taps.
// call: signed_taps_block(i16[16*(n/16)], u8[24*(n/16)], i8[4], 16, n/16)
#include <stddef.h>
#include <stdint.h>

void signed_taps_block(int16_t *out, const uint8_t *in, const int8_t *taps, int width, int height)
{
    for (int y = 0; y < height; y++, in += 24, out += width)
        for (int x = 0; x < width; x++)
            out[x] = (taps[0] * in[x] + taps[1] * in[x + 1] + taps[2] * in[x + 2] + taps[3] * in[x + 3]) >> 3;
}
