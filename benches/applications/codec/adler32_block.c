// Adler-32 of a block that is short enough to need one reduction at its end.
// call: adler32_block(1, u8[n], n)
#include <stddef.h>
#include <stdint.h>

uint32_t adler32_block(uint32_t adler, const uint8_t *data, size_t length)
{
    uint32_t a = adler & 0xffff, b = adler >> 16;
    while (length--) {
        a += *data++;
        b += a;
    }
    return (b % 65521) << 16 | a % 65521;
}
