// Pads records of three bytes to four with a constant.
// call: pad_triples(u8[3*n], u8[4*n], n)
#include <stddef.h>
#include <stdint.h>
void pad_triples(const uint8_t *in, uint8_t *restrict out, size_t n) {
    for (size_t i = 0; i < n; i++) {
        __builtin_memcpy(out + 4 * i, in + 3 * i, 3);
        out[4 * i + 3] = 0x80;
    }
}
