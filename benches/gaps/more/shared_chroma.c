// Tints a row, from any column on, with a pair of chroma bytes for every two pixels.
// call: shared_chroma(u8[n], u8[n+2], u8[n], 1, n)
#include <stddef.h>
#include <stdint.h>

void shared_chroma(uint8_t *restrict out, const uint8_t *chroma, const uint8_t *luma, int from, int width)
{
    for (int x = from; x < width; x++)
        out[x] = luma[x] + chroma[x & ~1] - chroma[(x & ~1) + 1];
}
