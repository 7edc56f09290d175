// Writes each byte as two lower-case hexadecimal digits.
// call: hex_encode(u8[n], u8[2*n], n)
#include <stddef.h>
#include <stdint.h>

static inline char digit(unsigned v) { return (char)(v < 10 ? '0' + v : 'a' + v - 10); }

void hex_encode(const uint8_t *in, char *out, size_t n)
{
    while (n--) {
        unsigned byte = *in++;
        *out++ = digit(byte >> 4);
        *out++ = digit(byte & 15);
    }
}
