// Counts the visitors of each four days, with the earlier three kept in variables.
// call: recent_visitors(u16[n], u8[n], n)
#include <stddef.h>
#include <stdint.h>

void recent_visitors(uint16_t *restrict recent, const uint8_t *restrict daily, int days)
{
    int yesterday = 0, before = 0, earliest = 0;
    for (int day = 0; day < days; day++) {
        int today = daily[day];
        recent[day] = today + yesterday + before + earliest;
        earliest = before;
        before = yesterday;
        yesterday = today;
    }
}
