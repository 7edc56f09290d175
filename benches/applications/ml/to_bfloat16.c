// Rounds floats, given as bits, to bfloat16, keeping NaNs quiet.
// call: to_bfloat16(u32[n], u16[n], n)
#include <stddef.h>
#include <stdint.h>

void to_bfloat16(const uint32_t *restrict in, uint16_t *restrict out, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        uint32_t u = in[i];
        if ((u & 0x7fffffff) > 0x7f800000)
            out[i] = (uint16_t)(u >> 16 | 64);
        else
            out[i] = (uint16_t)((u + 0x7fff + (u >> 16 & 1)) >> 16);
    }
}
