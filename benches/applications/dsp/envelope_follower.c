// Follows the level of a signal with separate attack and release rates; returns the last level.
// call: envelope_follower(f32[n], f32[n], n, 0.0f, 0.25f, 0.01f)
#include <stddef.h>
#include <stdint.h>

float envelope_follower(const float *in, float *out, size_t n, float level, float attack, float release)
{
    for (size_t i = 0; i < n; i++) {
        float x = __builtin_fabsf(in[i]);
        level += (x > level ? attack : release) * (x - level);
        out[i] = level;
    }
    return level;
}
