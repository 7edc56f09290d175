// Expands A-law bytes to linear samples, without a table.
// call: alaw_expand(u8[n], i16[n], n)
#include <stddef.h>
#include <stdint.h>

void alaw_expand(const uint8_t *restrict in, int16_t *restrict out, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        int code = in[i] ^ 0x55, segment = code >> 4 & 7, level = (code & 15) << 4;
        level = segment ? (level + 0x108) << (segment - 1) : level + 8;
        out[i] = (int16_t)(code & 0x80 ? level : -level);
    }
}
