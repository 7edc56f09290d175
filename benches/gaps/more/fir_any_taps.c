// A float FIR filter whose taps are counted at run time.
// call: fir_any_taps(f32[n]{-9..9}, f32[n+12]{-9..9}, f32[13]{-9..9}, n, 13)
#include <stddef.h>
#include <stdint.h>

void fir_any_taps(float *out, const float *in, const float *taps, int samples, int count)
{
    for (int i = 0; i < samples; i++) {
        float sum = 0;
        for (int k = 0; k < count; k++)
            sum += taps[k] * in[i + k];
        out[i] = sum;
    }
}
