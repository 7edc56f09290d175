// Walks a complete decision tree of depth six for each sample of eight features, and adds up the leaves.
// call: tree_predict(f32[8*(n/4)], u8[63]{0..7}, f32[63], i32[64]{-1000..1000}, n/4)
#include <stddef.h>
#include <stdint.h>

int32_t tree_predict(const float *samples, const uint8_t *feature, const float *threshold, const int32_t *leaf, size_t n)
{
    int32_t total = 0;
    for (size_t s = 0; s < n; s++) {
        unsigned node = 0;
        while (node < 63)
            node = 2 * node + (samples[8 * s + feature[node]] < threshold[node] ? 1 : 2);
        total += leaf[node - 63];
    }
    return total;
}
