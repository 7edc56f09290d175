// Quantizes coefficients with a dead zone; returns how many are not zero.
// call: deadzone_quantize(i16[n]{-2000..2000}, u16[n]{100..9000}, u16[n]{0..40}, n)
#include <stddef.h>
#include <stdint.h>

int deadzone_quantize(int16_t *coef, const uint16_t *scale, const uint16_t *bias, int n)
{
    int nonzero = 0;
    for (int i = 0; i < n; i++) {
        if (coef[i] > 0)
            coef[i] = (int16_t)((uint32_t)(bias[i] + coef[i]) * scale[i] >> 16);
        else
            coef[i] = (int16_t)-(int32_t)((uint32_t)(bias[i] - coef[i]) * scale[i] >> 16);
        nonzero += coef[i] != 0;
    }
    return nonzero;
}
