// Multiplies the colours of RGBA pixels by their alpha, in place.
// call: premultiply_alpha(u8[4*n], n)
#include <stddef.h>
#include <stdint.h>

static inline uint8_t scale(unsigned colour, unsigned alpha)
{
    unsigned t = colour * alpha + 128;
    return (uint8_t)((t + (t >> 8)) >> 8);
}

void premultiply_alpha(uint8_t *px, size_t n)
{
    for (size_t i = 0; i < n; i++, px += 4) {
        px[0] = scale(px[0], px[3]);
        px[1] = scale(px[1], px[3]);
        px[2] = scale(px[2], px[3]);
    }
}
