// Writes each value to one of two arrays, by its sign.
// call: split_by_sign(f32[n], f32[n], f32[n], n)
#include <stddef.h>
#include <stdint.h>

void split_by_sign(float *restrict gains, float *restrict losses, const float *change, size_t n) {
    for (size_t i = 0; i < n; i++)
        if (change[i] > 0)
            gains[i] = change[i];
        else
            losses[i] = -change[i];
}
