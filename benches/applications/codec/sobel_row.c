// Sobel edge strength of the middle of three rows.
// call: sobel_row(u8[n+2], u8[n+2], u8[n+2], u8[n], n)
#include <stddef.h>
#include <stdint.h>

void sobel_row(const uint8_t *a, const uint8_t *b, const uint8_t *c, uint8_t *restrict out, int width)
{
    for (int x = 0; x < width; x++) {
        int gx = a[x + 2] - a[x] + 2 * (b[x + 2] - b[x]) + c[x + 2] - c[x];
        int gy = c[x] - a[x] + 2 * (c[x + 1] - a[x + 1]) + c[x + 2] - a[x + 2];
        int sum = __builtin_abs(gx) + __builtin_abs(gy);
        out[x] = (uint8_t)(sum > 255 ? 255 : sum);
    }
}
