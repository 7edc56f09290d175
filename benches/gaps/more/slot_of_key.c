// Finds a key among the sixteen of a node.
// call: slot_of_key(u8[16]{0..40}, 7)
#include <stddef.h>
#include <stdint.h>

int slot_of_key(const uint8_t keys[static 16], uint8_t key) {
    for (int slot = 0; slot < 16; slot++)
        if (keys[slot] == key)
            return slot;
    return -1;
}
