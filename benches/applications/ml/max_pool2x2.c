// 2x2 max pooling of two rows of int8 activations.
// call: max_pool2x2(i8[2*n], i8[2*n], i8[n], n)
#include <stddef.h>
#include <stdint.h>

static inline int8_t larger(int8_t a, int8_t b) { return a > b ? a : b; }

void max_pool2x2(const int8_t *top, const int8_t *bottom, int8_t *restrict out, int n)
{
    for (int x = 0; x < n; x++)
        out[x] = larger(larger(top[2 * x], top[2 * x + 1]), larger(bottom[2 * x], bottom[2 * x + 1]));
}
