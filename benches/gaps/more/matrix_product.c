// The textbook product of two matrices, with the sum innermost.
// call: matrix_product(f32[6*(n/20)]{-9..9}, f32[6*12]{-9..9}, f32[12*(n/20)]{-9..9}, 6, n/20, 12)
#include <stddef.h>
#include <stdint.h>

void matrix_product(float *c, const float *a, const float *b, int rows, int columns, int depth)
{
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) {
            float sum = 0;
            for (int k = 0; k < depth; k++)
                sum += a[i * depth + k] * b[k * columns + j];
            c[i * columns + j] = sum;
        }
}
