// Multiplies a sparse matrix, stored as rows of given lengths, by a dense vector.
// call: sparse_matvec(u8[n/8]{0..16}, u16[2*n]{0..99}, f32[2*n], f32[100], f32[n/8], n/8)
#include <stddef.h>
#include <stdint.h>

void sparse_matvec(const uint8_t *lengths, const uint16_t *column, const float *value, const float *x, float *y, int rows)
{
    size_t at = 0;
    for (int r = 0; r < rows; r++) {
        float sum = 0.0f;
        for (size_t end = at + lengths[r]; at < end; at++)
            sum += value[at] * x[column[at]];
        y[r] = sum;
    }
}
