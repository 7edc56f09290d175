// Copies the pixels of a sprite's row that are not of the key colour.
// call: colour_key_blit(u16[n], u16[n]{0..7}, 0, n)
// call: colour_key_blit(u16[n], u16[n]{5..5}, 5, n)
#include <stddef.h>
#include <stdint.h>

void colour_key_blit(uint16_t *restrict screen, const uint16_t *restrict sprite, uint16_t key, int width)
{
    for (int x = 0; x < width; x++)
        if (sprite[x] != key)
            screen[x] = sprite[x];
}
