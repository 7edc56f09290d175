// Eighth-pel bilinear chroma interpolation of one row.
// call: chroma_bilinear(u8[2*n+10], n+9, u8[n], n, 3, 5)
// call: chroma_bilinear(u8[2*n+10], n+9, u8[n], n, 0, 7)
#include <stddef.h>
#include <stdint.h>

void chroma_bilinear(const uint8_t *restrict src, ptrdiff_t stride, uint8_t *restrict dst, int width, int mx, int my)
{
    mx &= 7, my &= 7;
    int a = (8 - mx) * (8 - my), b = mx * (8 - my), c = (8 - mx) * my, d = mx * my;
    for (int x = 0; x < width; x++)
        dst[x] = (uint8_t)((a * src[x] + b * src[x + 1] + c * src[x + stride] + d * src[x + stride + 1] + 32) >> 6);
}
