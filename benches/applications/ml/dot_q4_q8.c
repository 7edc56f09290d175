// Dot product of blocks of 32 four-bit weights with int8 activations, each block with an integer scale.
// call: dot_q4_q8(u8[16*(n/8)], i8[32*(n/8)], u8[n/8], n/8)
#include <stddef.h>
#include <stdint.h>

int32_t dot_q4_q8(const uint8_t *w, const int8_t *x, const uint8_t *scale, size_t blocks)
{
    int32_t total = 0;
    for (size_t b = 0; b < blocks; b++, w += 16, x += 32) {
        int32_t sum = 0;
        for (int j = 0; j < 16; j++)
            sum += ((w[j] & 15) - 8) * x[j] + ((w[j] >> 4) - 8) * x[j + 16];
        total += sum * scale[b];
    }
    return total;
}
