// Moves the zone and the class of each ticket to their places in a newer format.
// call: reissue_tickets(u16[n], u16[n], n)
#include <stddef.h>
#include <stdint.h>

void reissue_tickets(uint16_t *restrict newer, const uint16_t *restrict older, int count)
{
    for (int i = 0; i < count; i++)
        newer[i] = (older[i] >> 9 & 31) << 2 | (older[i] >> 1 & 7) << 11;
}
