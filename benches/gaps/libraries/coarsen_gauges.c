// Drops the noisy bits of gauge readings, and blanks those under a floor.
// call: coarsen_gauges(u16[n], u16[n], 3, 900, n)
#include <stddef.h>
#include <stdint.h>

void coarsen_gauges(uint16_t *restrict coarse, const uint16_t *restrict raw, int noisy_bits, int floor, int count)
{
    for (int i = 0; i < count; i++)
        coarse[i] = raw[i] < floor ? 0 : raw[i] >> noisy_bits;
}
