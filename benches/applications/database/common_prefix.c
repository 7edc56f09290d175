// Length of the common prefix of two keys.
// call: common_prefix(u8[n]{7..7}, u8[n]{7..7}, n)
// call: common_prefix(u8[n]{0..1}, u8[n]{0..1}, n)
#include <stddef.h>
#include <stdint.h>

size_t common_prefix(const uint8_t *a, const uint8_t *b, size_t n)
{
    size_t i = 0;
    while (i < n && a[i] == b[i])
        i++;
    return i;
}
