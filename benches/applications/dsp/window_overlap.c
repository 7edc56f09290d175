// The windowed overlap of two half blocks of an inverse MDCT, one of them read backwards.
// call: window_overlap(f32[n], f32[n], f32[2*n], f32[2*n], n)
#include <stddef.h>
#include <stdint.h>

void window_overlap(const float *restrict prev, const float *restrict cur, const float *restrict win, float *restrict out, int n)
{
    for (int i = 0, j = n - 1; i < n; i++, j--) {
        float a = prev[i], b = cur[j], wi = win[i], wj = win[n + j];
        out[i] = a * wj - b * wi;
        out[n + j] = a * wi + b * wj;
    }
}
