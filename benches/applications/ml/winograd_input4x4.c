// The input transform of Winograd's F(2x2, 3x3) convolution, for one tile.
// call: winograd_input4x4(f32[34], 10, f32[16])
#include <stddef.h>
#include <stdint.h>

void winograd_input4x4(const float *restrict tile, size_t stride, float *restrict out)
{
    float t[4][4];
    for (int c = 0; c < 4; c++) {
        float d0 = tile[c], d1 = tile[stride + c], d2 = tile[2 * stride + c], d3 = tile[3 * stride + c];
        t[0][c] = d0 - d2;
        t[1][c] = d1 + d2;
        t[2][c] = d2 - d1;
        t[3][c] = d1 - d3;
    }
    for (int r = 0; r < 4; r++) {
        out[4 * r + 0] = t[r][0] - t[r][2];
        out[4 * r + 1] = t[r][1] + t[r][2];
        out[4 * r + 2] = t[r][2] - t[r][1];
        out[4 * r + 3] = t[r][1] - t[r][3];
    }
}
