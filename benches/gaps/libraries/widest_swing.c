// Finds how far a pendulum strays from its rest, on either side.
// call: widest_swing(f32[n], 0.25f, n)
#include <math.h>
#include <stdint.h>

float widest_swing(const float *angle, float rest, int count)
{
    float widest = 0;
    for (int i = 0; i < count; i++) {
        float swing = fabsf(angle[i] - rest);
        widest = widest > swing ? widest : swing;
    }
    return widest;
}
