// Adds the number of readings above a limit to a counter that the caller owns.
// call: count_alarms(i32[1]{0..9}, i32[n], 0, n)
// call: count_alarms(b:i32[n+1]{-9..9}, b, 0, n)
#include <stddef.h>
#include <stdint.h>

void count_alarms(int32_t *alarms, const int32_t *reading, int32_t limit, int n)
{
    for (int i = 0; i < n; i++)
        if (reading[i] > limit)
            ++*alarms;
}
