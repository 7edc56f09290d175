// Adds each row's amount to its group's total and count, through a small dense key.
// call: group_totals(u8[n]{0..63}, i32[n], n, i64[128]{0..1000})
#include <stddef.h>
#include <stdint.h>

struct group { int64_t total, count; };

void group_totals(const uint8_t *key, const int32_t *amount, size_t n, struct group *restrict groups)
{
    for (size_t i = 0; i < n; i++) {
        groups[key[i]].total += amount[i];
        groups[key[i]].count++;
    }
}
