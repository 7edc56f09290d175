// Recodes both bytes of each pair in place, through a table that has a column for each.
// call: recode_pairs(u8[2*n], u8[512], n)
#include <stddef.h>
#include <stdint.h>
void recode_pairs(uint8_t *pairs, const uint8_t *codes, size_t n) {
    for (size_t i = 0; i < n; i++, pairs += 2) {
        int first = pairs[0], second = pairs[1];
        pairs[0] = codes[2 * first];
        pairs[1] = codes[2 * second + 1];
    }
}
