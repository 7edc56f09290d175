// Adds a signed correction to each byte, and clamps the sum with masks in place of comparisons.
// call: brighten_by_masks(u8[n], i16[n]{-300..300}, u8[n], n)
#include <stddef.h>
#include <stdint.h>
void brighten_by_masks(const uint8_t *in, const int16_t *correction, uint8_t *restrict out, size_t n) {
    for (size_t i = 0; i < n; i++) {
        int sum = in[i] + correction[i];
        sum &= ~(sum >> 31);
        out[i] = (uint8_t)(sum | (255 - sum) >> 31);
    }
}
