// One pass of HEVC's inverse 4x4 sine transform, with saturation.
// call: dst4x4_inverse(i16[16], i16[16])
// call: dst4x4_inverse(i16[16]{-300..300}, i16[16])
#include <stddef.h>
#include <stdint.h>

static inline int16_t clip16(int v) { return v < -32768 ? -32768 : v > 32767 ? 32767 : (int16_t)v; }

void dst4x4_inverse(const int16_t *restrict in, int16_t *restrict out)
{
    for (int i = 0; i < 4; i++) {
        int c0 = in[i] + in[8 + i], c1 = in[8 + i] + in[12 + i];
        int c2 = in[i] - in[12 + i], c3 = 74 * in[4 + i];
        out[4 * i + 0] = clip16((29 * c0 + 55 * c1 + c3 + 64) >> 7);
        out[4 * i + 1] = clip16((55 * c2 - 29 * c1 + c3 + 64) >> 7);
        out[4 * i + 2] = clip16((74 * (in[i] - in[8 + i] + in[12 + i]) + 64) >> 7);
        out[4 * i + 3] = clip16((55 * c0 + 29 * c2 - c3 + 64) >> 7);
    }
}
