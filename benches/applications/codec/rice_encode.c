// Writes residuals as Rice codes, most significant bit first; returns the bytes written.
// call: rice_encode(i16[n]{-60..60}, n, 4, u8[4*n+1])
#include <stddef.h>
#include <stdint.h>

size_t rice_encode(const int16_t *restrict residual, size_t n, unsigned k, uint8_t *restrict out)
{
    uint64_t bits = 0;
    unsigned held = 0;
    size_t written = 0;
    for (size_t i = 0; i < n; i++) {
        uint32_t folded = residual[i] < 0 ? -2 * residual[i] - 1 : 2 * residual[i];
        unsigned length = (folded >> k) + 1 + k;
        bits = bits << length | 1u << k | (folded & ((1u << k) - 1));
        for (held += length; held >= 8; held -= 8)
            out[written++] = (uint8_t)(bits >> (held - 8));
    }
    if (held)
        out[written++] = (uint8_t)(bits << (8 - held));
    return written;
}
