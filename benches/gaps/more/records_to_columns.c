// Takes the first eight bytes of records of any size apart into columns.
// call: records_to_columns(u8[11*n], 11, u8[8*n], n)
#include <stddef.h>
#include <stdint.h>
void records_to_columns(const uint8_t *records, size_t size, uint8_t *restrict columns, size_t n) {
    for (size_t i = 0; i < n; i++)
        for (size_t field = 0; field < 8; field++)
            columns[field * n + i] = records[i * size + field];
}
