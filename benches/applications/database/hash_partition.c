// Mixes 32-bit keys and maps each to a partition without a division.
// call: hash_partition(u32[n], u16[n], n, 1000)
#include <stddef.h>
#include <stdint.h>

void hash_partition(const uint32_t *restrict keys, uint16_t *restrict partition, size_t n, uint32_t partitions)
{
    for (size_t i = 0; i < n; i++) {
        uint32_t h = keys[i];
        h = (h ^ h >> 16) * 0x85ebca6bu;
        h = (h ^ h >> 13) * 0xc2b2ae35u;
        partition[i] = (uint16_t)((uint64_t)(h ^ h >> 16) * partitions >> 32);
    }
}
