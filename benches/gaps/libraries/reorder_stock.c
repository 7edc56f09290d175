// Carries stock forward where an order came in, and prices every line.
// call: reorder_stock(i32[n+2], f32[n], i32[n], f32[n], f32[n], n)
#include <math.h>
#include <stdint.h>

void reorder_stock(int32_t *restrict stock, float *restrict price, const int32_t *order, const float *cost,
                   const float *weight, int lines)
{
    for (int i = 0; i < lines; i++) {
        if (order[i] > 0)
            stock[i + 2] = stock[i + 1] ^ (stock[i] >> 1);
        price[i] = cost[i] / (fabsf(weight[i]) + 1) / (fabsf(cost[i]) + 2);
    }
}
