// One step of a reverberator's feedback network: eight lines through a Householder matrix, then damped.
// call: feedback_mix8(f32[8]{-50..50}, f32[8], f32[8], 0.5f)
#include <stddef.h>
#include <stdint.h>

void feedback_mix8(const float *restrict lines, const float *restrict gain, float *restrict state, float damping)
{
    float sum = ((lines[0] + lines[4]) + (lines[1] + lines[5])) + ((lines[2] + lines[6]) + (lines[3] + lines[7]));
    for (int i = 0; i < 8; i++) {
        float mixed = (lines[i] - 0.25f * sum) * gain[i];
        state[i] = mixed + damping * (state[i] - mixed);
    }
}
