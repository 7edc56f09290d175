// Splits 16-byte order records into columns, and widens the quantity.
// call: rows_to_columns(u64[2*n], n, u64[n], u32[n], i32[n], u8[n])
#include <stddef.h>
#include <stdint.h>

struct order { uint64_t key; uint32_t price; int16_t quantity; uint8_t status, unused; };

void rows_to_columns(const struct order *restrict rows, size_t n, uint64_t *restrict key, uint32_t *restrict price,
                     int32_t *restrict quantity, uint8_t *restrict status)
{
    for (size_t i = 0; i < n; i++) {
        key[i] = rows[i].key;
        price[i] = rows[i].price;
        quantity[i] = rows[i].quantity;
        status[i] = rows[i].status;
    }
}
