// Turns bytes into floats, with a scale that each group of sixteen shares.
// call: grouped_scales(f32[16*(n/16)], i8[16*(n/16)], i8[n/16], 0.25f, 16*(n/16))
#include <stddef.h>
#include <stdint.h>

void grouped_scales(float *restrict out, const int8_t *in, const int8_t *scale, float unit, size_t n)
{
    for (size_t i = 0; i < n; i++)
        out[i] = unit * scale[i / 16] * in[i];
}
