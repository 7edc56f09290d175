// Adds up the strain on the twelve edges of each crate, in order.
// call: crate_strains(f32[n], f32[12*n], f32[12], n)
#include <stddef.h>
#include <stdint.h>

void crate_strains(float *restrict strain, const float *length, const float *rest, int crates)
{
    float total = 0;
    for (int c = 0; c < crates; c++, length += 12) {
        for (int edge = 0; edge < 12; edge++) {
            float stretch = (length[edge] - rest[edge]) / (rest[edge] * rest[edge] + 1);
            total += stretch * stretch;
        }
        strain[c] = total;
    }
}
