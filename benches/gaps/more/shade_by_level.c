// Maps the high bits of each byte through a caller's palette, which may be shorter than the index allows.
// call: shade_by_level(u8[n], u8[16], u8[n], n)
// call: shade_by_level(u8[n]{0..47}, u8[3], u8[n], n)
#include <stddef.h>
#include <stdint.h>
void shade_by_level(const uint8_t *in, const uint8_t *palette, uint8_t *out, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = palette[in[i] >> 4];
}
