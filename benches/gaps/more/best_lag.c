// Finds the lag at which a signal is most like a pattern.
// call: best_lag(f32[n/4+20], f32[20], n/4, 20)
#include <stddef.h>
#include <stdint.h>

int best_lag(const float *x, const float *pattern, int lags, int length)
{
    float best = -1e30f; int at = -1;
    for (int lag = 0; lag < lags; lag++) {
        float s = 0;
        for (int k = 0; k < length; k++) s += x[lag + k] * pattern[k];
        if (s > best) best = s, at = lag;
    }
    return at;
}
