// Counts the sign changes between neighbouring samples.
// call: zero_crossings(i16[n], n)
#include <stddef.h>
#include <stdint.h>

int zero_crossings(const int16_t *x, int n)
{
    int count = 0;
    for (int i = 1; i < n; i++)
        count += (x[i - 1] < 0) != (x[i] < 0);
    return count;
}
