// Undoes PNG's "average" filter on a row of RGBA pixels, in place.
// call: unfilter_average(u8[4*n+4], u8[4*n+4], 4*n+4)
#include <stddef.h>
#include <stdint.h>

void unfilter_average(uint8_t *row, const uint8_t *above, size_t bytes)
{
    for (size_t i = 0; i < 4; i++)
        row[i] += above[i] >> 1;
    for (size_t i = 4; i < bytes; i++)
        row[i] += (row[i - 4] + above[i]) >> 1;
}
