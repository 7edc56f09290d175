// Index of the eight-dimensional centroid that is nearest to a point.
// call: nearest_centroid(f32[8*(n/4)]{0..50}, f32[8]{0..50}, n/4)
// flags: -ffast-math
#include <stddef.h>
#include <stdint.h>

int nearest_centroid(const float *centroids, const float *point, int count)
{
    int best = -1;
    float least = 1e30f;
    for (int c = 0; c < count; c++) {
        float sum = 0.0f;
        for (int k = 0; k < 8; k++) {
            float d = centroids[8 * c + k] - point[k];
            sum += d * d;
        }
        if (sum < least)
            least = sum, best = c;
    }
    return best;
}
