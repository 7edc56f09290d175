// One step of gradient descent with momentum and weight decay.
// call: momentum_step(f32[n], f32[n], f32[n], n, 0.01f, 0.9f, 0.001f)
#include <stddef.h>
#include <stdint.h>

void momentum_step(float *weight, float *velocity, const float *gradient, size_t n, float rate, float momentum, float decay)
{
    for (size_t i = 0; i < n; i++) {
        float g = gradient[i] + decay * weight[i];
        velocity[i] = momentum * velocity[i] + g;
        weight[i] -= rate * velocity[i];
    }
}
