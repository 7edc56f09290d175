// Intersects two posting lists that are stored as gaps; returns the number of common documents.
// call: merge_intersect(u8[n/2+1]{1..6}, u8[n/2+1]{1..6}, n/2, u32[n/2])
#include <stddef.h>
#include <stdint.h>

size_t merge_intersect(const uint8_t *a, const uint8_t *b, size_t n, uint32_t *restrict common)
{
    size_t i = 0, j = 0, found = 0;
    uint32_t x = a[0], y = b[0];
    while (i < n && j < n) {
        if (x < y) {
            x += a[++i];
        } else if (y < x) {
            y += b[++j];
        } else {
            common[found++] = x;
            x += a[++i];
            y += b[++j];
        }
    }
    return found;
}
