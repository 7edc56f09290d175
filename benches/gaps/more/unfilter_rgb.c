// Undoes PNG's "average" filter on a row of RGB pixels, in place.
// call: unfilter_rgb(u8[3*n+3], u8[3*n+3], 3*n+3)
#include <stddef.h>
#include <stdint.h>

void unfilter_rgb(uint8_t *row, const uint8_t *above, size_t bytes)
{
    for (size_t i = 3; i < bytes; i++)
        row[i] += (row[i - 3] + above[i]) >> 1;
}
