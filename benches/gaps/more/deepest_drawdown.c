// The furthest that a price falls below its highest so far.
// call: deepest_drawdown(i16[n], n)
#include <stddef.h>
#include <stdint.h>

int deepest_drawdown(const int16_t *price, int n) {
    int16_t high = INT16_MIN;
    int worst = 0;
    for (int i = 0; i < n; i++) {
        high = price[i] > high ? price[i] : high;
        worst = high - price[i] > worst ? high - price[i] : worst;
    }
    return worst;
}
