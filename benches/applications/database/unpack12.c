// Decodes pairs of 12-bit offsets from a frame of reference.
// call: unpack12(u8[3*n], u32[2*n], n, 1000000)
#include <stddef.h>
#include <stdint.h>

void unpack12(const uint8_t *restrict in, uint32_t *restrict out, size_t pairs, uint32_t base)
{
    for (size_t i = 0; i < pairs; i++, in += 3) {
        *out++ = base + (in[0] | (in[1] & 15u) << 8);
        *out++ = base + (in[1] >> 4 | (uint32_t)in[2] << 4);
    }
}
