// Scales, clips and interleaves two float channels as 16-bit PCM.
// call: float_to_pcm16(f32[n], f32[n], i16[2*n], n, 400.0f)
#include <stddef.h>
#include <stdint.h>

static inline int16_t to_pcm(float v) { return (int16_t)(v > 32767.0f ? 32767.0f : v < -32768.0f ? -32768.0f : v); }

void float_to_pcm16(const float *left, const float *right, int16_t *out, size_t n, float gain)
{
    for (size_t i = 0; i < n; i++) {
        out[2 * i] = to_pcm(left[i] * gain);
        out[2 * i + 1] = to_pcm(right[i] * gain);
    }
}
