// Number of differing bits of two binary embeddings.
// call: hamming_distance(u64[n], u64[n], n)
#include <stddef.h>
#include <stdint.h>

unsigned hamming_distance(const uint64_t *a, const uint64_t *b, size_t words)
{
    unsigned bits = 0;
    for (size_t i = 0; i < words; i++)
        bits += (unsigned)__builtin_popcountll(a[i] ^ b[i]);
    return bits;
}
