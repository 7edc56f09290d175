// Matches runs of 32 samples against four rows of a codebook each, and weighs the matches.
// call: codebook_match(i8[32*(n/8)], u8[4*(n/8)], i8[n/8], i8[2048], n/8)
#include <stddef.h>
#include <stdint.h>

int codebook_match(const int8_t *samples, const uint8_t *codes, const int8_t *weight, const int8_t *book, int runs)
{
    int score = 0;
    for (int run = 0; run < runs; run++) {
        int match = 0;
        for (int part = 0; part < 4; part++, samples += 8) {
            const int8_t *row = book + 8 * (*codes++ >> part);
            for (int i = 0; i < 8; i++)
                match += samples[i] * row[i];
        }
        score += weight[run] * match;
    }
    return score;
}
