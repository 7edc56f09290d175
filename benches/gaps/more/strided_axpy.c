// Adds a multiple of one vector to another, each with its own increment, as in BLAS.
// call: strided_axpy(n, 2.0, f32[n], 1, f32[n], 1)
// call: strided_axpy(n, 2.0, f32[2*n], 2, f32[n], -1)
#include <stddef.h>
#include <stdint.h>

void strided_axpy(int n, float a, const float *x, int incx, float *y, int incy)
{
    int ix = incx < 0 ? (1 - n) * incx : 0, iy = incy < 0 ? (1 - n) * incy : 0;
    for (int i = 0; i < n; i++, ix += incx, iy += incy)
        y[iy] += a * x[ix];
}
