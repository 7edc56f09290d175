// Whether a key may be in a split-block Bloom filter, as Parquet has them.
// call: bloom_block_probe(u32[128], 16, 0x9e3779b97f4a7c15)
// call: bloom_block_probe(i32[128]{-1..-1}, 16, 0x0123456789abcdef)
#include <stddef.h>
#include <stdint.h>

int bloom_block_probe(const uint32_t *filter, uint32_t blocks, uint64_t hash)
{
    static const uint32_t salt[8] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                     0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
    const uint32_t *block = filter + 8 * ((hash >> 32) * blocks >> 32);
    uint32_t missing = 0;
    for (int i = 0; i < 8; i++)
        missing |= ~block[i] & UINT32_C(1) << ((uint32_t)hash * salt[i] >> 27);
    return missing == 0;
}
