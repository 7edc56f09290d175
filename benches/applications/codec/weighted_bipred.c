// Explicit weighted bi-prediction of a block that is 16 samples wide.
// call: weighted_bipred(u8[24*(n/16)], u8[24*(n/16)], 24, n/16, 5, 23, 41, 3)
// call: weighted_bipred(u8[16*(n/16)], u8[16*(n/16)], 16, n/16, 2, -70, 100, -20)
#include <stddef.h>
#include <stdint.h>

static inline uint8_t clip_pixel(int v) { return v < 0 ? 0 : v > 255 ? 255 : (uint8_t)v; }

void weighted_bipred(uint8_t *dst, const uint8_t *src, ptrdiff_t stride, int height, int log2_denom, int w0, int w1, int offset)
{
    int bias = ((offset + 1) | 1) * (1 << log2_denom);
    for (int y = 0; y < height; y++, dst += stride, src += stride)
        for (int x = 0; x < 16; x++)
            dst[x] = clip_pixel((dst[x] * w0 + src[x] * w1 + bias) >> (log2_denom + 1));
}
