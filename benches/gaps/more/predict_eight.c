// Predicts each group of eight samples from the last three before it, by a fixed matrix.
// call: predict_eight(i16[8*(n/8)+8]{-99..99}, i8[24]{-3..3}, n/8)
#include <stddef.h>
#include <stdint.h>

void predict_eight(int16_t *restrict samples, const int8_t *restrict matrix, int groups)
{
    for (int group = 0; group < groups; group++, samples += 8) {
        int a = samples[5], b = samples[6], c = samples[7];
        for (int i = 0; i < 8; i++)
            samples[8 + i] = (matrix[i] * a + matrix[8 + i] * b + matrix[16 + i] * c) >> 2;
    }
}
