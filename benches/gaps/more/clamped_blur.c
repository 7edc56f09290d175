// Blurs a row with three taps, and repeats its first and last pixels.
// call: clamped_blur(u8[n], u8[n], n)
#include <stddef.h>
#include <stdint.h>

void clamped_blur(uint8_t *out, const uint8_t *row, int width)
{
    for (int x = 0; x < width; x++) {
        int left = x - 1 < 0 ? 0 : x - 1, right = x + 1 > width - 1 ? width - 1 : x + 1;
        out[x] = (row[left] + 2 * row[x] + row[right]) >> 2;
    }
}
