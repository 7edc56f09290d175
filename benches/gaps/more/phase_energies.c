// Sums eight phases over each frame in integers, and smooths them from frame to frame in floats.
// call: phase_energies(f32[8], i16[8*12*(n/96)]{-99..99}, n/96, 12)
#include <stddef.h>
#include <stdint.h>

void phase_energies(float *restrict out, const int16_t *in, int frames, int length)
{
    float level[8] = {0};
    for (int frame = 0; frame < frames; frame++) {
        int sum[8] = {0};
        for (int t = 0; t < length; t++, in += 8)
            for (int p = 0; p < 8; p++)
                sum[p] += in[p] * in[p];
        for (int p = 0; p < 8; p++)
            level[p] = level[p] * 0.5f + sum[p];
    }
    for (int p = 0; p < 8; p++)
        out[p] = level[p];
}
