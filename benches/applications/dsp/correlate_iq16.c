// Correlates complex 16-bit samples with the conjugate of a reference, in 64-bit sums.
// call: correlate_iq16(i16[2*n]{-32767..32767}, i16[2*n]{-32767..32767}, n, i64[2])
#include <stddef.h>
#include <stdint.h>

struct iq { int16_t i, q; };

void correlate_iq16(const struct iq *x, const struct iq *reference, size_t n, int64_t *result)
{
    int64_t re = 0, im = 0;
    for (size_t k = 0; k < n; k++) {
        re += x[k].i * reference[k].i + x[k].q * reference[k].q;
        im += x[k].q * reference[k].i - x[k].i * reference[k].q;
    }
    result[0] = re;
    result[1] = im;
}
