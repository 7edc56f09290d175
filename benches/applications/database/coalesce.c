// COALESCE of two columns, steered by the first one's null flags.
// call: coalesce(i32[n], u8[n]{0..1}, i32[n], i32[n], n)
#include <stddef.h>
#include <stdint.h>

void coalesce(const int32_t *first, const uint8_t *is_null, const int32_t *second, int32_t *out, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        int32_t a = first[i], b = second[i];
        out[i] = is_null[i] ? b : a;
    }
}
