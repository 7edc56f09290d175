// Packs BGRA pixels into RGB565.
// call: rgb565_pack(u8[4*n], u16[n], n)
#include <stddef.h>
#include <stdint.h>

void rgb565_pack(const uint8_t *restrict bgra, uint16_t *restrict out, size_t n)
{
    for (size_t i = 0; i < n; i++, bgra += 4)
        out[i] = (uint16_t)((bgra[2] >> 3) << 11 | (bgra[1] >> 2) << 5 | bgra[0] >> 3);
}
