// Adds two columns, and says whether any sum overflowed.
// call: checked_add(i32[n]{-1000000..1000000}, i32[n]{-1000000..1000000}, i32[n], n)
// call: checked_add(i32[n], i32[n], i32[n], n)
#include <stddef.h>
#include <stdint.h>

int checked_add(const int32_t *restrict a, const int32_t *restrict b, int32_t *restrict sum, size_t n)
{
    int overflow = 0;
    for (size_t i = 0; i < n; i++) {
        int64_t wide = (int64_t)a[i] + b[i];
        sum[i] = (int32_t)wide;
        overflow |= wide != (int32_t)wide;
    }
    return overflow;
}
