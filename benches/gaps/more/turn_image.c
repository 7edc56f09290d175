// Mirrors an image of any size in its diagonal.
// call: turn_image(u8[24*(n/8)], u8[24*(n/8)], n/8, 24)
#include <stddef.h>
#include <stdint.h>

void turn_image(uint8_t *to, const uint8_t *from, int width, int height)
{
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            to[x * height + y] = from[y * width + x];
}
