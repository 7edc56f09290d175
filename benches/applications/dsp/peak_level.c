// Largest magnitude among 16-bit samples.
// call: peak_level(i16[n], n)
// call: peak_level(i16[n]{-32768..-32700}, n)
#include <stddef.h>
#include <stdint.h>

int peak_level(const int16_t *x, size_t n)
{
    int peak = 0;
    for (size_t i = 0; i < n; i++) {
        int level = x[i] < 0 ? -x[i] : x[i];
        if (level > peak)
            peak = level;
    }
    return peak;
}
