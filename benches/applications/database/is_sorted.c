// Whether a column is in ascending order.
// call: is_sorted(i32[n]{3..3}, n)
// call: is_sorted(i32[n]{0..1}, n)
#include <stddef.h>
#include <stdint.h>

int is_sorted(const int32_t *column, size_t n)
{
    for (size_t i = 1; i < n; i++)
        if (column[i] < column[i - 1])
            return 0;
    return 1;
}
