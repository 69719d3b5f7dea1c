/* What the emulated CPU runs beside the kernel: its memory, the callbacks' addresses, and two baselines. */
#include <math.h>

#include "segue.h"

segue_library library;
segue_radio_memory memory;

/* The same in 12 KiB. */
uint32_t small_library[SEGUE_LIBRARY_BYTES(2048) / 4];
uint32_t small_memory[SEGUE_RADIO_BYTES(SMALL_CANDIDATES) / 4];

/* The emulator stops at the first, and serves the others itself. */
void halt(void) { for (;;) {} }
int32_t read_at(int32_t result) { return result; }
int32_t write_at(int32_t result) { return result; }
int32_t sync_file(int32_t result) { return result; }

/* West and Lamere's distance: the root of the summed squares of ten doubles. Returns the nearest song. */
uint32_t scan_doubles(const double *songs, uint32_t count, const double *seed) {
    double best = HUGE_VAL;
    uint32_t song, nearest = 0;
    for (song = 0; song < count; song++, songs += 10) {
        double sum = 0;
        int i;
        for (i = 0; i < 10; i++) sum += (songs[i] - seed[i]) * (songs[i] - seed[i]);
        sum = sqrt(sum);
        if (sum < best) best = sum, nearest = song;
    }
    return nearest;
}

/* Every value of every profile, with no cells and no abandoning. */
uint32_t scan_bytes(const int8_t *songs, uint32_t count, const int8_t *seed) {
    int32_t best = INT32_MAX;
    uint32_t song, nearest = 0;
    for (song = 0; song < count; song++, songs += SEGUE_PROFILE_BYTES) {
        int32_t sum = 0;
        int i;
        for (i = 0; i < SEGUE_SOUND_BYTES; i++) sum += (songs[i] - seed[i]) * (songs[i] - seed[i]);
        if (sum < best) best = sum, nearest = song;
    }
    return nearest;
}
