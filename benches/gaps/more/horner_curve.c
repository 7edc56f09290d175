// Evaluates one polynomial, of a degree given at run time, at many points.
// call: horner_curve(f64[n], f64[n], f64[7], n, 6)
#include <stddef.h>
#include <stdint.h>

void horner_curve(double *y, const double *x, const double *coefficient, size_t points, int degree)
{
    for (size_t i = 0; i < points; i++) {
        double value = coefficient[degree];
        for (int k = degree - 1; k >= 0; k--)
            value = value * x[i] + coefficient[k];
        y[i] = value;
    }
}
