// A three-tap depthwise convolution over int8 channels, with a bias and ReLU.
// call: depthwise3_i8(i8[3*n], i8[3*n], i32[n]{-20000..20000}, i32[n], n)
#include <stddef.h>
#include <stdint.h>

void depthwise3_i8(const int8_t *restrict in, const int8_t *restrict w, const int32_t *restrict bias, int32_t *restrict out, int channels)
{
    for (int c = 0; c < channels; c++) {
        int32_t acc = bias[c];
        for (int k = 0; k < 3; k++)
            acc += in[k * channels + c] * w[k * channels + c];
        out[c] = acc > 0 ? acc : 0;
    }
}
