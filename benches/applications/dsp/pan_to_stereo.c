// Adds a mono voice to an interleaved stereo bus, with a gain for each side.
// call: pan_to_stereo(f32[2*n], f32[n], 0.3f, 0.7f, n)
#include <stddef.h>
#include <stdint.h>

void pan_to_stereo(float *bus, const float *voice, float left, float right, unsigned frames)
{
    for (unsigned i = 0; i < frames; i++) {
        *bus++ += voice[i] * left;
        *bus++ += voice[i] * right;
    }
}
