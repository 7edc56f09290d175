// Area of the intersection of one box with each of many, for non-maximum suppression.
// call: box_overlaps(f32[4*n], f32[4], f32[n], n)
#include <stddef.h>
#include <stdint.h>

struct box { float left, top, right, bottom; };

static inline float min(float a, float b) { return a < b ? a : b; }
static inline float max(float a, float b) { return a > b ? a : b; }

void box_overlaps(const struct box *restrict boxes, const struct box *restrict with, float *restrict area, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        float width = min(boxes[i].right, with->right) - max(boxes[i].left, with->left);
        float height = min(boxes[i].bottom, with->bottom) - max(boxes[i].top, with->top);
        area[i] = max(width, 0.0f) * max(height, 0.0f);
    }
}
