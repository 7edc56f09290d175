// Sum of squared errors of two rows of pixels, for PSNR.
// call: plane_sse(u8[n], u8[n], n)
#include <stddef.h>
#include <stdint.h>

uint64_t plane_sse(const uint8_t *a, const uint8_t *b, int n)
{
    uint64_t total = 0;
    for (int i = 0; i < n; i++) {
        int d = a[i] - b[i];
        total += (uint32_t)(d * d);
    }
    return total;
}
