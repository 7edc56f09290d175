// The running total of a column.
// call: running_total(u32[n], u32[n], n)
#include <stddef.h>
#include <stdint.h>

void running_total(uint32_t *out, const uint32_t *in, size_t n) {
    uint32_t total = 0;
    for (size_t i = 0; i < n; i++)
        out[i] = total += in[i];
}
