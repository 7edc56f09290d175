// Compares a column with a constant, eight rows to a byte of the result.
// call: less_than_bitmap(i32[8*(n/2)], u8[n/2], n/2, 12345)
#include <stddef.h>
#include <stdint.h>

void less_than_bitmap(const int32_t *restrict col, uint8_t *restrict bitmap, size_t bytes, int32_t bound)
{
    for (size_t i = 0; i < bytes; i++) {
        unsigned bits = 0;
        for (unsigned j = 0; j < 8; j++)
            bits |= (unsigned)(col[8 * i + j] < bound) << j;
        bitmap[i] = (uint8_t)bits;
    }
}
