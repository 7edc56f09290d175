// The place of the largest element, kept as a pointer as `std::max_element` keeps it.
// call: largest_by_pointer(i32[n+1], n)
#include <stddef.h>
#include <stdint.h>

ptrdiff_t largest_by_pointer(const int32_t *first, size_t n) {
    const int32_t *best = first;
    for (const int32_t *p = first; p != first + n; p++)
        if (*best < *p)
            best = p;
    return best - first;
}
