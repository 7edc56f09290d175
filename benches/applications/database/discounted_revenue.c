// SUM(price * discount) over the rows that pass three predicates.
// call: discounted_revenue(i32[n]{0..100000}, u8[n]{0..10}, u8[n]{1..50}, u16[n]{8000..10500}, n, 8766)
#include <stddef.h>
#include <stdint.h>

int64_t discounted_revenue(const int32_t *price, const uint8_t *discount, const uint8_t *quantity, const uint16_t *day, size_t n, uint16_t first)
{
    int64_t sum = 0;
    for (size_t i = 0; i < n; i++) {
        int keep = (day[i] >= first) & (day[i] < first + 365) & (discount[i] >= 5) & (discount[i] <= 7) & (quantity[i] < 24);
        int64_t revenue = (int64_t)price[i] * discount[i];
        sum += keep ? revenue : 0;
    }
    return sum;
}
