// Three-point median filter.
// call: median3(i16[n+2], i16[n], n)
#include <stddef.h>
#include <stdint.h>

static inline int min(int a, int b) { return a < b ? a : b; }
static inline int max(int a, int b) { return a > b ? a : b; }

void median3(const int16_t *x, int16_t *y, size_t n)
{
    for (size_t i = 0; i < n; i++)
        y[i] = (int16_t)max(min(x[i], x[i + 1]), min(max(x[i], x[i + 1]), x[i + 2]));
}
