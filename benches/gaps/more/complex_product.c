// Multiplies complex numbers by C's rules, which call the runtime when the result is a NaN.
// call: complex_product(f32[2*n], f32[2*n], f32[2*n], n)
#include <stddef.h>
#include <stdint.h>

void complex_product(float _Complex *restrict out, const float _Complex *a, const float _Complex *b, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = a[i] * b[i];
}
