// Mixes the grades of two batches, in shares of 256.
// call: mix_batches(u8[n], u8[n], u8[n], u8[n], n)
#include <stddef.h>
#include <stdint.h>

void mix_batches(uint8_t *restrict mixed, const uint8_t *old, const uint8_t *fresh, const uint8_t *share, int count)
{
    for (int i = 0; i < count; i++)
        mixed[i] = (old[i] * (256 - share[i]) + fresh[i] * share[i]) >> 8;
}
