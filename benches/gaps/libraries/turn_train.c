// Turns a train round in place, from both ends.
// call: turn_train(u16[n], n)
#include <stddef.h>
#include <stdint.h>

void turn_train(uint16_t *front, size_t wagons)
{
    if (wagons == 0)
        return;
    for (uint16_t *back = front + wagons - 1; front < back; front++, back--) {
        uint16_t wagon = *front;
        *front = *back;
        *back = wagon;
    }
}
