// A weak deblocking filter across a horizontal edge.
// call: deblock_edge(u8[n]{90..130}, u8[n]{90..130}, u8[n]{90..130}, u8[n]{90..130}, n, 25, 18, 4)
// call: deblock_edge(u8[n], u8[n], u8[n], u8[n], n, 200, 180, 25)
#include <stddef.h>
#include <stdint.h>

static inline int clip(int v, int lo, int hi) { return v < lo ? lo : v > hi ? hi : v; }

void deblock_edge(const uint8_t *restrict p1, uint8_t *restrict p0, uint8_t *restrict q0, const uint8_t *restrict q1, int n, uint8_t alpha, uint8_t beta, uint8_t tc)
{
    for (int i = 0; i < n; i++) {
        int a = p1[i], b = p0[i], c = q0[i], d = q1[i];
        int on = (__builtin_abs(b - c) < alpha) & (__builtin_abs(a - b) < beta) & (__builtin_abs(d - c) < beta);
        int delta = on ? clip(((c - b) * 4 + (a - d) + 4) >> 3, -tc, tc) : 0;
        p0[i] = (uint8_t)clip(b + delta, 0, 255);
        q0[i] = (uint8_t)clip(c - delta, 0, 255);
    }
}
