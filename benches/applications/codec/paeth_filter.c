// PNG's Paeth filter for a row of four-byte pixels.
// call: paeth_filter(u8[n+4], u8[n+4], u8[n], n)
#include <stddef.h>
#include <stdint.h>

static inline int distance(int x, int y) { return x > y ? x - y : y - x; }

void paeth_filter(const uint8_t *restrict row, const uint8_t *restrict above, uint8_t *restrict out, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        int a = row[i], b = above[i + 4], c = above[i];
        int pa = distance(b, c), pb = distance(a, c), pc = distance(a + b, 2 * c);
        int guess = pa <= pb && pa <= pc ? a : pb <= pc ? b : c;
        out[i] = (uint8_t)(row[i + 4] - guess);
    }
}
