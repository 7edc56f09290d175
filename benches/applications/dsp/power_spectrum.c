// Exponentially smoothed squared magnitude of complex bins.
// call: power_spectrum(f32[2*n], f32[n], n, 0.125f)
#include <stddef.h>
#include <stdint.h>

void power_spectrum(const float *bins, float *power, int n, float rate)
{
    for (int k = 0; k < n; k++) {
        float now = bins[2 * k] * bins[2 * k] + bins[2 * k + 1] * bins[2 * k + 1];
        power[k] += rate * (now - power[k]);
    }
}
