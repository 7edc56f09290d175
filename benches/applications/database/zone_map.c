// Least and greatest value of a 64-bit column.
// call: zone_map(i64[n], n, i64[2])
#include <stddef.h>
#include <stdint.h>

void zone_map(const int64_t *col, size_t n, int64_t *bounds)
{
    int64_t lo = INT64_MAX, hi = INT64_MIN;
    for (size_t i = 0; i < n; i++) {
        if (col[i] < lo) lo = col[i];
        if (col[i] > hi) hi = col[i];
    }
    bounds[0] = lo;
    bounds[1] = hi;
}
