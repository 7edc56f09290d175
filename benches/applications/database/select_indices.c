// Writes the row numbers at which a column lies within a range; returns how many.
// call: select_indices(i32[n]{0..999}, n, 200, 600, u32[n])
#include <stddef.h>
#include <stdint.h>

size_t select_indices(const int32_t *restrict column, size_t n, int32_t low, int32_t high, uint32_t *restrict rows)
{
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        rows[count] = (uint32_t)i;
        count += column[i] >= low && column[i] < high;
    }
    return count;
}
