// Planar intra prediction of an 8x8 block from its top and left neighbours.
// call: intra_planar8x8(u8[9], u8[9], u8[7*32+8], 32)
#include <stddef.h>
#include <stdint.h>

void intra_planar8x8(const uint8_t *restrict top, const uint8_t *restrict left, uint8_t *restrict dst, ptrdiff_t stride)
{
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++)
            dst[y * stride + x] = (uint8_t)(((7 - x) * left[y] + (x + 1) * top[8] + (7 - y) * top[x] + (y + 1) * left[8] + 8) >> 4);
}
