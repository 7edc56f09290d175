// Parses fixed-width YYYYMMDD fields into a year and a day of a 31-day month.
// call: parse_dates(u8[8*n]{48..57}, u16[n], u16[n], n)
#include <stddef.h>
#include <stdint.h>

void parse_dates(const uint8_t *restrict text, uint16_t *restrict year, uint16_t *restrict day, size_t n)
{
    for (size_t i = 0; i < n; i++, text += 8) {
        int d[8];
        for (int k = 0; k < 8; k++)
            d[k] = text[k] - '0';
        year[i] = (uint16_t)(d[0] * 1000 + d[1] * 100 + d[2] * 10 + d[3]);
        day[i] = (uint16_t)((d[4] * 10 + d[5]) * 31 + d[6] * 10 + d[7]);
    }
}
