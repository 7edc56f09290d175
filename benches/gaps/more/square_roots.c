// Square roots under the default flags, where a negative argument sets errno.
// call: square_roots(f32[n], f32[n]{0..999}, n)
// call: square_roots(f32[n], f32[n]{-1..20}, n)
#include <math.h>
#include <stddef.h>
#include <stdint.h>

void square_roots(float *restrict out, const float *in, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = sqrtf(in[i]);
}
