// Smooths each column of a table downwards, one column at a time.
// call: down_columns(f32[12*(n/10)], f32[12*(n/10)], 12, n/10)
#include <stddef.h>
#include <stdint.h>

void down_columns(float *a, const float *b, int rows, int columns)
{
    for (int c = 0; c < columns; c++)
        for (int r = 1; r < rows; r++)
            a[r * columns + c] = a[(r - 1) * columns + c] * 0.5f + b[r * columns + c];
}
