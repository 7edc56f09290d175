// Applies a rotary position embedding to neighbouring pairs of a vector, in place.
// call: rotate_embedding(f32[2*n], f32[n], f32[n], 2*n)
#include <stddef.h>
#include <stdint.h>

void rotate_embedding(float *restrict v, const float *cosine, const float *sine, int dimensions)
{
    for (int i = 0; i < dimensions; i += 2) {
        float x = v[i], y = v[i + 1];
        v[i] = x * cosine[i / 2] - y * sine[i / 2];
        v[i + 1] = x * sine[i / 2] + y * cosine[i / 2];
    }
}
