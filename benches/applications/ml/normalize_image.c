// Turns packed RGB bytes into three planes of normalised floats.
// call: normalize_image(u8[3*n], f32[3*n], n, f32[3], f32[3])
#include <stddef.h>
#include <stdint.h>

void normalize_image(const uint8_t *restrict rgb, float *restrict planes, size_t n, const float *restrict mean, const float *restrict scale)
{
    for (size_t i = 0; i < n; i++)
        for (size_t c = 0; c < 3; c++)
            planes[c * n + i] = ((float)rgb[3 * i + c] - mean[c]) * scale[c];
}
