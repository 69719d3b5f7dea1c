/* Runs this build's scan on each case in a file, and prints the path's name and then the results. */
#include <stdio.h>

#include "segue.c"

enum { MOST_SONGS = 24 };

static struct {
    uint32_t count, bound, target[SEGUE_SOUND_BYTES / 4], profiles[MOST_SONGS * SEGUE_PROFILE_BYTES / 4];
} next;

int main(void) {
    static segue_library library;
    FILE *cases = fopen("cases", "rb");
#if defined(SEGUE_AVX2)
    puts((library.has_avx2 = cpu_has_avx2()) ? "avx2" : "plain");
#elif defined(SEGUE_NEON)
    puts("neon");
#elif defined(SEGUE_DSP)
    puts("dsp");
#elif defined(SEGUE_PAIRS)
    puts("pairs");
#else
    puts("plain");
#endif
    while (fread(&next, sizeof next, 1, cases)) {
        const int8_t *target = (const int8_t *)next.target;
        uint32_t cost, count = swapped(next.count);
        uint32_t passed = scan(&library, (const uint8_t *)next.profiles, count, target, swapped(next.bound), &cost);
        printf("%lu %lu %lu\n", (unsigned long)passed, (unsigned long)(passed < count ? cost : 0),
               (unsigned long)segue_sound_distance((const int8_t *)next.profiles, target));
    }
    return 0;
}
