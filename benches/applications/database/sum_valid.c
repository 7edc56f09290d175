// Sum and count of the rows of a nullable column that are not null.
// call: sum_valid(i32[n], u8[n]{0..1}, n, i64[2])
#include <stddef.h>
#include <stdint.h>

void sum_valid(const int32_t *values, const uint8_t *is_null, size_t n, int64_t *out)
{
    int64_t sum = 0, count = 0;
    for (size_t i = 0; i < n; i++) {
        int32_t v = values[i];
        if (!is_null[i]) {
            sum += v;
            count++;
        }
    }
    out[0] = sum;
    out[1] = count;
}
