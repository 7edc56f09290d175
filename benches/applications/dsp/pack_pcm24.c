// Rounds 32-bit samples to 24 bits with saturation, and packs them in three bytes each.
// call: pack_pcm24(i32[n], u8[3*n], n)
// call: pack_pcm24(i32[n]{2147483400..2147483647}, u8[3*n], n)
#include <stddef.h>
#include <stdint.h>

void pack_pcm24(const int32_t *in, uint8_t *out, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        int32_t s = in[i] > INT32_MAX - 128 ? 0x7fffff : (in[i] + 128) >> 8;
        out[3 * i] = (uint8_t)s;
        out[3 * i + 1] = (uint8_t)(s >> 8);
        out[3 * i + 2] = (uint8_t)(s >> 16);
    }
}
