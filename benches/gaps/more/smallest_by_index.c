// The index of the smallest element, which is read again through that index.
// call: smallest_by_index(f32[n+1], n)
#include <stddef.h>
#include <stdint.h>

int smallest_by_index(const float *cost, int n) {
    int best = 0;
    for (int i = 1; i < n; i++)
        if (cost[i] < cost[best])
            best = i;
    return best;
}
