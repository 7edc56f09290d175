// Undoes the differences of neighbouring bytes, in place.
// call: undo_byte_deltas(u8[n+1], n)
#include <stddef.h>
#include <stdint.h>

void undo_byte_deltas(uint8_t *row, size_t n) {
    for (size_t i = 1; i <= n; i++)
        row[i] += row[i - 1];
}
