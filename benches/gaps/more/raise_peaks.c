// Raises each channel's peak to the loudest of some frames, one channel at a time.
// call: raise_peaks(i32[n/8], i32[20*(n/8)], 20, n/8)
#include <stddef.h>
#include <stdint.h>

void raise_peaks(int32_t *peak, const int32_t *level, int frames, int channels)
{
    for (int c = 0; c < channels; c++)
        for (int f = 0; f < frames; f++)
            if (level[f * channels + c] > peak[c])
                peak[c] = level[f * channels + c];
}
