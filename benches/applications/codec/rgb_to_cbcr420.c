// Chroma of one pair of RGB rows, each sample from the mean of a 2x2 block (BT.601).
// call: rgb_to_cbcr420(u8[6*n], u8[6*n], u8[n], u8[n], n)
#include <stddef.h>
#include <stdint.h>

void rgb_to_cbcr420(const uint8_t *top, const uint8_t *bottom, uint8_t *restrict cb, uint8_t *restrict cr, int n)
{
    for (int x = 0; x < n; x++, top += 6, bottom += 6) {
        int r = (top[0] + top[3] + bottom[0] + bottom[3] + 2) >> 2;
        int g = (top[1] + top[4] + bottom[1] + bottom[4] + 2) >> 2;
        int b = (top[2] + top[5] + bottom[2] + bottom[5] + 2) >> 2;
        cb[x] = (uint8_t)((112 * b - 74 * g - 38 * r + 0x8080) >> 8);
        cr[x] = (uint8_t)((112 * r - 94 * g - 18 * b + 0x8080) >> 8);
    }
}
