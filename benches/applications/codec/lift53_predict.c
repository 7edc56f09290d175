// The predict step of the reversible 5/3 wavelet, splitting even and odd samples.
// call: lift53_predict(i16[2*n+1], i16[n], i16[n], n)
#include <stddef.h>
#include <stdint.h>

void lift53_predict(const int16_t *restrict x, int16_t *restrict low, int16_t *restrict high, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        low[i] = x[2 * i];
        high[i] = (int16_t)(x[2 * i + 1] - ((x[2 * i] + x[2 * i + 2]) >> 1));
    }
}
