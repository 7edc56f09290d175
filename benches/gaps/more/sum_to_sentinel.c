// Sums bytes up to the first zero.
// call: sum_to_sentinel(u8[n]{1..255}, n)
// call: sum_to_sentinel(u8[n]{0..60}, n)
#include <stddef.h>
#include <stdint.h>

uint32_t sum_to_sentinel(const uint8_t *bytes, size_t n) {
    uint32_t sum = 0;
    for (size_t i = 0; i < n && bytes[i]; i++)
        sum += bytes[i];
    return sum;
}
