// The residual of a linear predictor of any order, as in a lossless audio encoder.
// call: lpc_residual(i32[n/4+12]{-32768..32767}, i32[12]{-2000..2000}, 12, 10, i32[n/4], n/4)
// call: lpc_residual(i32[n+3]{-32768..32767}, i32[3]{-2000..2000}, 3, 9, i32[n], n)
#include <stddef.h>
#include <stdint.h>

void lpc_residual(const int32_t *samples, const int32_t *coef, int order, int shift, int32_t *restrict residual, int n)
{
    for (int i = 0; i < n; i++) {
        int32_t prediction = 0;
        for (int j = 0; j < order; j++)
            prediction += coef[j] * samples[i + order - 1 - j];
        residual[i] = samples[i + order] - (prediction >> shift);
    }
}
