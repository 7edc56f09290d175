// Copies a mark to the head and the foot of each page of a book.
// call: stamp_pages(u8[7*n], u8[n], n)
#include <stddef.h>
#include <stdint.h>

void stamp_pages(uint8_t *restrict pages, const uint8_t *restrict marks, int count)
{
    for (int i = 0; i < count; i++) {
        pages[7 * i] = marks[i];
        pages[7 * i + 5] = marks[i];
    }
}
