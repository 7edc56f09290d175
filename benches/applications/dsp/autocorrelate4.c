// The first four lags of the autocorrelation of 16-bit speech.
// call: autocorrelate4(i16[n+3], n, i64[4])
#include <stddef.h>
#include <stdint.h>

void autocorrelate4(const int16_t *restrict x, size_t n, int64_t *restrict r)
{
    int64_t r0 = 0, r1 = 0, r2 = 0, r3 = 0;
    for (size_t i = 0; i < n; i++) {
        r0 += x[i] * x[i];
        r1 += x[i] * x[i + 1];
        r2 += x[i] * x[i + 2];
        r3 += x[i] * x[i + 3];
    }
    r[0] = r0, r[1] = r1, r[2] = r2, r[3] = r3;
}
