// UPPER() of ASCII text; returns whether every byte was ASCII.
// call: ascii_upper(u8[n]{32..126}, u8[n], n)
// call: ascii_upper(s:u8[n], s, n)
#include <stddef.h>
#include <stdint.h>

int ascii_upper(const uint8_t *in, uint8_t *out, size_t n)
{
    unsigned seen = 0;
    for (size_t i = 0; i < n; i++) {
        uint8_t c = in[i];
        seen |= c;
        out[i] = c >= 'a' && c <= 'z' ? (uint8_t)(c - 32) : c;
    }
    return seen < 128;
}
