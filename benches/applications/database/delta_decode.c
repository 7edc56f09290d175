// Decodes 16-bit deltas from a frame of reference into running 32-bit values.
// call: delta_decode(u16[n], u32[n], n, 1000, 7)
#include <stddef.h>
#include <stdint.h>

void delta_decode(const uint16_t *deltas, uint32_t *values, size_t n, uint32_t previous, uint32_t least_delta)
{
    for (size_t i = 0; i < n; i++) {
        previous += deltas[i] + least_delta;
        values[i] = previous;
    }
}
