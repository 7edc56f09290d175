// Convolves an image with a square kernel whose size is given at run time.
// call: blur_any_size(f32[3*(n/10)], f32[7*(n/10+4)], f32[25], n/10, 3, 5)
#include <stddef.h>
#include <stdint.h>

void blur_any_size(float *out, const float *in, const float *kernel, int width, int height, int size)
{
    int pitch = width + size - 1;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            float sum = 0;
            for (int v = 0; v < size; v++)
                for (int u = 0; u < size; u++)
                    sum += kernel[v * size + u] * in[(y + v) * pitch + x + u];
            out[y * width + x] = sum;
        }
}
