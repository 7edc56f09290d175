// Finds the range of some readings, and tries each against the top only if it is no new bottom.
// call: widen_range(f32[2], f32[n+1], n+1)
#include <stddef.h>
#include <stdint.h>

void widen_range(float *range, const float *reading, int count)
{
    float bottom = reading[0], top = reading[0];
    for (int i = 1; i < count; i++) {
        if (reading[i] < bottom)
            bottom = reading[i];
        else if (reading[i] > top)
            top = reading[i];
    }
    range[0] = bottom;
    range[1] = top;
}
