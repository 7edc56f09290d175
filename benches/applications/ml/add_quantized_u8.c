// Adds two uint8 tensors that have zero points and fixed-point scales of their own.
// call: add_quantized_u8(u8[n], u8[n], u8[n], n, i32[5]{90..160})
#include <stddef.h>
#include <stdint.h>

struct params { int32_t a_zero, b_zero, out_zero, a_scale, b_scale; };

void add_quantized_u8(const uint8_t *a, const uint8_t *b, uint8_t *restrict out, size_t n, const struct params *p)
{
    for (size_t i = 0; i < n; i++) {
        int32_t sum = (a[i] - p->a_zero) * p->a_scale + (b[i] - p->b_zero) * p->b_scale;
        int32_t v = ((sum + 128) >> 8) + p->out_zero;
        out[i] = (uint8_t)(v < 0 ? 0 : v > 255 ? 255 : v);
    }
}
