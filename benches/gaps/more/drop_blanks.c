// Removes the blanks from a text, in place.
// call: drop_blanks(u8[n]{30..36}, n)
#include <stddef.h>
#include <stdint.h>

size_t drop_blanks(uint8_t *text, size_t n) {
    uint8_t *kept = text;
    for (size_t i = 0; i < n; i++)
        if (text[i] != ' ')
            *kept++ = text[i];
    return kept - text;
}
