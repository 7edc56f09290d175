// Adds up each column of a table of bytes, one column at a time.
// call: column_totals(i32[n/8], u8[20*(n/8)], 20, n/8)
#include <stddef.h>
#include <stdint.h>

void column_totals(int32_t *total, const uint8_t *table, int rows, int columns)
{
    for (int c = 0; c < columns; c++) {
        int32_t sum = 0;
        for (int r = 0; r < rows; r++)
            sum += table[r * columns + c];
        total[c] = sum;
    }
}
