// The length of a text without its trailing blanks.
// call: trimmed_length(u8[n]{32..32}, n)
// call: trimmed_length(u8[n]{31..32}, n)
#include <stddef.h>
#include <stdint.h>

size_t trimmed_length(const uint8_t *text, size_t n) {
    while (n > 0 && text[n - 1] == ' ')
        n--;
    return n;
}
