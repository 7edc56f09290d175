// Quantizes blocks of 32 floats to int8, each with a scale from its largest magnitude.
// call: quantize_block32(f32[32*(n/16)], i8[32*(n/16)], f32[n/16], n/16)
// flags: -fno-math-errno
#include <stddef.h>
#include <stdint.h>

void quantize_block32(const float *restrict x, int8_t *restrict q, float *restrict scales, int blocks)
{
    for (int b = 0; b < blocks; b++) {
        float largest = 0.0f;
        for (int j = 0; j < 32; j++)
            largest = __builtin_fmaxf(largest, __builtin_fabsf(x[32 * b + j]));
        float scale = largest / 127.0f, inverse = scale != 0.0f ? 1.0f / scale : 0.0f;
        scales[b] = scale;
        for (int j = 0; j < 32; j++)
            q[32 * b + j] = (int8_t)__builtin_roundf(x[32 * b + j] * inverse);
    }
}
