/* Segue: "more like this", and a radio that learns from the skip button.
 *
 * C99, integers only: no heap, no globals, no stdio. From the C library it needs memcpy, memmove and memset.
 * You own the memory and the storage. `segue sync` on a desktop writes the `.segue/` folder that this reads.
 *
 *     static segue_library library;
 *     static segue_radio_memory memory;
 *     uint32_t song;
 *
 *     segue_library_open(&library, read_at, &files);
 *     segue_history_open(&library, write_at, sync_file);            optional: remember skips
 *     segue_song_find(&library, "Miles/So What.flac", &song);
 *     segue_radio *radio = segue_radio_init(&memory, sizeof memory, &library, song);
 *     for (;;) {
 *         segue_radio_next(radio, &song);                           start playing it
 *         while (playing && segue_radio_step(radio)) yield();       bounded work between audio buffers
 *         segue_radio_feedback(radio, song, played_ms, SEGUE_SKIPPED);
 *     }
 *
 * A song is a number below `library.songs`; numbers change with each export. Functions that return int give a
 * negative SEGUE_ERR_* on failure, after which the same call may be tried again. Use a library and its radios
 * from one thread at a time. Every CPU picks the same songs.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef SEGUE_H
#define SEGUE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    SEGUE_FORMAT_VERSION = 2, /* format 1 is read too */
    SEGUE_SOUND_BYTES = 64, /* signed, each within -63..63 */
    SEGUE_PROFILE_BYTES = 80,
    SEGUE_MAX_SONGS = 4000000,
    SEGUE_MAX_ADDED = 2048, /* songs profiled on the player since the last export */
    SEGUE_NO_SONG = 0xFFFFFF
};

/* Each named enum is passed as a plain int, since compilers differ over an enum's size. */
enum segue_errors {
    SEGUE_OK = 0,
    SEGUE_ERR_READ = -1,     /* your read callback failed */
    SEGUE_ERR_WRITE = -2,    /* your write or sync callback failed */
    SEGUE_ERR_DAMAGED = -3,  /* a file is cut off, damaged or not Segue's: sync again */
    SEGUE_ERR_NEWER = -4,    /* a later Segue wrote it */
    SEGUE_ERR_NO_SONG = -5,  /* no such number or path */
    SEGUE_ERR_EMPTY = -6,    /* bans and filters leave nothing to play, or there is nothing to undo */
    SEGUE_ERR_ASLEEP = -7,   /* this needs storage, and `library.asleep` is set */
    SEGUE_ERR_FULL = -8,     /* too many plays wait to be saved: call a step function */
    SEGUE_ERR_ARGUMENT = -9, /* a value out of range, a history that is not open, or a radio of another export */
    SEGUE_ERR_MEMORY = -10,  /* the memory that you gave is too small, or misaligned */
    SEGUE_ERR_OLDER = -11    /* an export of format 1 lacks this: sync again */
};

const char *segue_error_text(int error);

/* ---- Storage ---- */

/* Files are numbered from 0 to SEGUE_FILES - 1. A library uses the head, the three files of one slot, and a diary. */
enum segue_files {
    SEGUE_FILE_SONGS = 0, /* in slot 0; slot 1's file has the next number */
    SEGUE_FILE_HISTORY = 2,
    SEGUE_FILE_ADDED = 4,
    SEGUE_FILE_HEAD = 6,
    /* The diary keeps every event for the next sync. A player's own is used if it can be read: no desktop's music
     * folder has one, so copying music can't replace it. With neither, the sync gets totals for older plays. */
    SEGUE_FILE_DIARY = 7,
    SEGUE_FILE_OWN_DIARY = 8,
    SEGUE_FILES = 9
};

/* The file's name inside `.segue/`. */
const char *segue_file_name(int file);

/* Return how many bytes were moved, which may be fewer than asked (0 at the end of the file), or below 0 on
 * failure. Segue asks again for the rest. Writes go only to the history and its diary, start on a 512-byte
 * boundary, are at most 4096 bytes, and never make the file longer. */
typedef int32_t (*segue_read)(void *context, int file, uint32_t offset, void *data, uint32_t size);
typedef int32_t (*segue_write)(void *context, int file, uint32_t offset, const void *data, uint32_t size);

/* Put earlier writes on the medium and return 0. When `wait` is 0 you may return first and finish later. */
typedef int (*segue_sync)(void *context, int file, int wait);

/* ---- The library ---- */

typedef struct {
    uint32_t what; /* the song, with the reaction in the top byte */
    uint32_t tick; /* the history's clock */
    uint32_t time; /* seconds since 1970, or 0 */
} segue_event;

/* Private: the parts of a library, which are here only so that you can allocate one. */

enum {
    /* A search keeps up to 192 cells. The rest is room to gather more between two prunings. */
    SEGUE_PLAN_ENTRIES = 255,
    /* One for each record of the log. The log is compacted at 96, which leaves 32 to wait for a sleeping disk. */
    SEGUE_LOG_EVENTS = 128,
    /* One sector of the history's table. Songs that sound alike lie together, so it serves many lookups. */
    SEGUE_WINDOW_ENTRIES = 128,
    /* 96 profiles, which are also 15 whole sectors. */
    SEGUE_BUFFER_WORDS = 1920
};

/* A search's plan first lists the nearest cells, and is then rewritten in place as the stretches to read. */
typedef union {
    struct segue_cell {
        uint32_t first; /* song */
        uint32_t rank;  /* its cost above its count of songs, so that one comparison orders two cells */
    } cell;
    struct segue_stretch {
        uint32_t first, end; /* songs */
    } stretch;
} segue_plan_entry;

/* Where a search has got to. */
typedef struct {
    const int8_t *target;
    const uint8_t *profiles; /* those at hand, from `at` on: in the buffer, or in a mapping */
    uint32_t at_hand;
    uint32_t at, end;        /* within the table of cells while they are ranked, and then within a stretch */
    uint32_t planned;        /* entries in the plan */
    uint32_t next_stretch;
    uint32_t cell_bound;     /* the cost that a cell must beat to join the plan */
    int32_t budget;          /* work left in this step */
    int is_ranking_cells;
} segue_sweep;

typedef struct {
    int is_open;
    int write_failed;
    uint32_t version;     /* of the file's format */
    uint32_t in_table;    /* the number of the last event that the table includes */
    uint32_t orphans;     /* songs that have a history, and have left the library */
    uint32_t table;       /* which of the two copies is live */
    uint32_t table_bytes;
    uint32_t window;      /* which sector of the table is in the library's `window` */
    uint32_t count;       /* of the library's `events` */
    uint32_t saved;       /* how many of those are in the log */
    uint32_t tick, time;  /* the history's clock, and the time at which it showed that */
    uint32_t told_time;   /* by the latest segue_library_time; 0 on a player with no clock */
    uint32_t told_microseconds;
    uint32_t copied, copied_crc; /* bytes of the idle table that a compaction has written */
} segue_history;

/* End of the private parts. */

typedef struct {
    /* Yours to read. */
    uint32_t songs;      /* exported and added */
    uint32_t generation; /* which export this is */
    uint32_t genres;     /* for segue_genre_read */
    uint32_t compared;   /* a running count of profiles compared */
    int error;           /* why a step, or segue_radio_init, last gave up; yours to clear */

    /* Yours to set. While it is not 0 no call touches storage: steps wait, and the radio plays from memory. */
    int asleep;

    /* Private from here on. What is used most comes first, where a small CPU reaches it with short instructions. */
    segue_sweep sweep;
    uint32_t slot;        /* 0 or 1 */
    uint32_t exported;    /* songs, without the added ones */
    uint32_t cells;
    uint32_t reach;       /* songs that a search of the nearest cells may read */
    uint32_t longest_gap; /* in songs, between two near cells, that it reads through rather than seek */
    uint32_t scale;       /* the usual squared distance between neighbours */
    uint32_t profiles_at; /* offsets in the songs file */
    uint32_t name_offsets_at;
    segue_history history;
    uint32_t diary_end;   /* where its next entry probably goes */
    segue_read read;
    segue_write write;
    segue_sync sync;
    void *context;
    struct {
        const uint8_t *data;
        uint32_t size;
    } maps[SEGUE_FILES];
    uint32_t version;    /* of the songs file */
    uint32_t has_traits; /* its profiles have the bytes that filters need */
    uint32_t songs_crc;
    uint32_t moods;   /* two bytes of limits for calm, and two for lively */
    uint32_t buffer_bytes, buffer_profiles; /* as much of `buffer` as there is memory for */
    uint32_t has_avx2;
    uint32_t query[SEGUE_PROFILE_BYTES / 4]; /* what segue_sound_nearest looks for, word-aligned */
    segue_plan_entry plan[SEGUE_PLAN_ENTRIES];
    segue_event events[SEGUE_LOG_EVENTS]; /* those after the table's, oldest first */
    uint32_t window[SEGUE_WINDOW_ENTRIES];
    uint32_t spare[8];                   /* puts the buffer at an offset that ARM adds in one instruction */
    uint32_t buffer[SEGUE_BUFFER_WORDS]; /* for profiles, a song's names, or a piece of the history's table */
} segue_library;

/* Check the headers of the newest export. `context` is handed to your callbacks. Nothing needs closing.
 * After a sync, open again and start new radios. */
int segue_library_open(segue_library *library, segue_read read, void *context);

/* The same in less memory: `library` points to `size` bytes, aligned as a pointer is. The buffer takes what the rest
 * leaves, from 2,048 to 7,680 bytes. A smaller one makes for more and shorter reads, and the same songs. */
#define SEGUE_LIBRARY_BYTES(buffer_bytes) (offsetof(segue_library, buffer) + (buffer_bytes))
int segue_library_open_sized(segue_library *library, size_t size, segue_read read, void *context);

/* Optional, after opening: a whole file is in memory at `data` (4-byte aligned), so it need not be read. */
void segue_library_map(segue_library *library, int file, const void *data, uint32_t size);

/* Optional: tell the time, in seconds since 1970, after opening the history and before each feedback.
 * Without it the history counts each play as about an hour. A leap of over a year, either way, ages nothing. */
void segue_library_time(segue_library *library, uint32_t time);

/* ---- Songs ---- */

typedef struct {
    uint64_t id; /* the same in every export, even when the file has moved */
    uint32_t duration_ms;
    const char *path; /* from the music folder, with forward slashes; the bytes of the file's name */
    const char *title, *artist, *album, *genre; /* UTF-8; "" when unknown. Several genres are joined by ";". */
    uint32_t year, tempo;                       /* 0 when unknown; the tempo is in beats a minute */
    uint32_t energy;                            /* 0, calm, to 255, lively */
    uint32_t original; /* the best file of this recording: another song if this one is a copy, and else itself */

    /* What to play: `path`, whole, except for SEGUE_CUE_TRACKS, whose path is as "album.cue/track0001". */
    const char *file;
    uint32_t start_ms, end_ms; /* an end of 0 is the file's */
} segue_song;

/* The strings lie in the library's buffer: copy them before any other call. */
int segue_song_read(segue_library *library, uint32_t song, segue_song *details);

/* The song with this path, compared as FAT does: case does not count, and either slash will do. An export of
 * format 1 needs the exact path. */
int segue_song_find(segue_library *library, const char *path, uint32_t *song);

/* Copy out SEGUE_PROFILE_BYTES. The first SEGUE_SOUND_BYTES are the song's sound. */
int segue_song_profile(segue_library *library, uint32_t song, void *profile);

/* ---- More like this ---- */

typedef struct {
    uint32_t song;
    uint32_t distance; /* squared; at most 64 * 126 * 126 */
} segue_match;

/* The squared distance between two sounds. */
uint32_t segue_sound_distance(const int8_t *a, const int8_t *b);

/* Fill `matches` with up to `count` other songs, best first, and return how many. No bans or spacing apply.
 * Songs that are near to everything are ranked down, so distances need not ascend. Only the nearest cells are
 * read, unless `exact` is set or `count` is over 50. */
int segue_song_nearest(segue_library *library, uint32_t song, segue_match *matches, uint32_t count, int exact);

/* The same around any sound, leaving out the song `except` (or SEGUE_NO_SONG). */
int segue_sound_nearest(segue_library *library, const int8_t *sound, uint32_t except, segue_match *matches,
                        uint32_t count, int exact);

/* ---- The history ---- */

/* How a song ended. If you can't tell, say SEGUE_SKIPPED: a song heard nearly to its end counts as played. */
typedef int segue_ending;
enum segue_endings { SEGUE_FINISHED, SEGUE_SKIPPED, SEGUE_STOPPED, SEGUE_UNPLAYABLE };

/* What that, or a button, says about the song. */
typedef int segue_reaction;
enum segue_reactions {
    SEGUE_NOTHING,
    SEGUE_EARLY_SKIP, /* within 30 s, and in its first half */
    SEGUE_LATE_SKIP,
    SEGUE_HEARD,      /* stopped part way: no opinion */
    SEGUE_PLAYED,     /* finished, or seven eighths heard */
    SEGUE_REPLAYED,
    SEGUE_LOVED,
    SEGUE_BANNED,
    SEGUE_FORGOTTEN, /* as if never played; with SEGUE_NO_SONG, every song */
    SEGUE_LIFTED     /* neither loved nor banned any more; only for segue_history_add */
};

/* The reaction that an ending amounts to. `again`: the song before was this one too, and was played. */
segue_reaction segue_history_judge(uint32_t duration_ms, uint32_t played_ms, segue_ending ending, int again);

/* Load the history. Without this call radios are guests, which read and write none. With NULL callbacks
 * the history is read and not written. Calling it again drops what is not yet saved. */
int segue_history_open(segue_library *library, segue_write write, segue_sync sync);

/* Note a reaction, in memory; at least 32 can wait there. segue_radio_feedback does this for you. */
int segue_history_add(segue_library *library, uint32_t song, segue_reaction reaction);

/* Take back the latest reaction; at least the last 32 can be. */
int segue_history_undo(segue_library *library);

/* Save one waiting reaction, or tidy up a little. Returns 1 while there is more to do, else 0; on failure
 * it sets `library.error`, and tries again once you clear that or add a reaction. segue_radio_step does this
 * for you. Run it out before powering off. */
int segue_history_step(segue_library *library);

typedef struct {
    int32_t score;      /* -100 (often skipped) to 100 (often played); it halves every 24 days */
    int32_t verdict;    /* SEGUE_LOVED, SEGUE_BANNED or SEGUE_NOTHING */
    int32_t age;        /* units of 4096 s since it last played; -1 for never */
    int32_t last_score; /* the score when it last played */
} segue_opinion;

/* A recording's reactions are saved for its best file: ask about `segue_song.original`. */
int segue_history_opinion(segue_library *library, uint32_t song, segue_opinion *opinion);

/* Bring a song's entry from the history's table up to date with the events that are not yet in it. */
uint32_t segue_history_settle(const segue_library *library, uint32_t song, uint32_t entry);

/* ---- The radio ---- */

typedef struct segue_radio segue_radio;

/* Enough aligned memory for a radio, whatever the library's size. */
typedef struct {
    uint64_t words[2360];
} segue_radio_memory;

/* Or give it less. It then holds fewer candidates, from 10 to the 160 above, so it searches after every song rather
 * than every third, and has fewer to turn to after a skip. Most of the rest is the last 256 songs. */
enum { SEGUE_RADIO_BASE_BYTES = 2864, SEGUE_CANDIDATE_BYTES = 96 };
#define SEGUE_RADIO_BYTES(candidates) (SEGUE_RADIO_BASE_BYTES + SEGUE_CANDIDATE_BYTES * (candidates))

/* Songs that stay out unless they are allowed, or the seed is one, or there is nothing else. */
enum segue_kinds {
    SEGUE_JINGLES = 1, /* under 20 s */
    SEGUE_SETS = 2,    /* over 30 min */
    SEGUE_CHRISTMAS = 4,
    SEGUE_SPOKEN = 8,     /* podcasts and audiobooks */
    SEGUE_CUE_TRACKS = 16 /* parts of a file: allow them if you can play from `start_ms` to `end_ms` */
};

/* Which of those kinds a profile is. */
uint32_t segue_profile_kinds(const uint8_t *profile);

/* A mark on each song, if you can spare a byte for each. */
enum segue_marks {
    SEGUE_MARK_OUT = 1,      /* you set it: never play this song */
    SEGUE_MARK_PLAYED = 2,   /* the radio sets it. Without marks it remembers the last 256 songs. */
    SEGUE_MARK_STANDS_IN = 4 /* you set it: this copy may be picked. Other copies never are. */
};

/* When no song keeps every rule, they give way in this order. Bans, filters and SEGUE_MARK_OUT never do. */
enum segue_rules {
    SEGUE_RULE_NONE,
    SEGUE_RULE_ALBUM,   /* the gap between two songs of an album */
    SEGUE_RULE_ARTIST,  /* the gap between two songs by an artist */
    SEGUE_RULE_TODAY,   /* nothing that has played in the last nine hours */
    SEGUE_RULE_VERSION, /* one version of a song among the last 256 */
    SEGUE_RULE_REPEAT,  /* no song twice */
    SEGUE_RULE_KIND     /* no kind that stays out */
};

enum { SEGUE_MAX_GAP = 7 };

typedef struct {
    uint8_t *marks;      /* `library.songs` bytes, or NULL */
    uint32_t random;     /* the same value gives the same run */
    uint8_t variety;     /* 0 strict to 255 adventurous; 32 by default */
    uint8_t artist_gap;  /* other songs between two by one artist, up to SEGUE_MAX_GAP; 3 by default */
    uint8_t album_gap;   /* the same for an album; 5 by default */
    uint8_t allow;       /* any of enum segue_kinds */
    uint8_t guest;       /* not 0: neither read nor write the history */
    uint8_t relaxed;     /* to read: the gravest SEGUE_RULE_* that the latest pick broke */
} segue_settings;

/* Start a radio after the song `seed`, or anywhere with SEGUE_NO_SONG. On failure it returns NULL, and
 * `library.error` says why. */
segue_radio *segue_radio_init(void *memory, size_t size, segue_library *library, uint32_t seed);

/* Change these at any time. Songs that a change lets in are looked for within three picks, or in the next steps
 * after segue_radio_steer with SEGUE_NOTHING. */
segue_settings *segue_radio_settings(segue_radio *radio);

/* Forget this run's taste, and head for a sound: the mean of several songs, say. */
void segue_radio_aim(segue_radio *radio, const int8_t *sound);

/* Pick the next song. It comes from candidates in memory, so storage is read only for the first song, after
 * segue_radio_aim, or when the steps were not run and every candidate left breaks a rule. */
int segue_radio_next(segue_radio *radio, uint32_t *song);

/* What segue_radio_next will give once the latest song is played to its end, and once it is skipped early.
 * Run the steps out first: they may find better songs. */
int segue_radio_peek(segue_radio *radio, uint32_t *if_played, uint32_t *if_skipped);

/* This song is playing, though the radio did not just pick it: the listener chose it, or it was peeked and
 * queued. It counts for spacing and repeats. */
int segue_radio_play(segue_radio *radio, uint32_t song);

/* Say how a song ended. The radio changes course, and the history notes it. Returns the reaction.
 * After SEGUE_ERR_FULL the course has changed and only the note is lost, so don't try again. */
segue_reaction segue_radio_feedback(segue_radio *radio, uint32_t song, uint32_t played_ms, segue_ending ending);

/* Change course as for a reaction, and note nothing: for SEGUE_LOVED, or a song that the listener queued. */
int segue_radio_steer(segue_radio *radio, uint32_t song, segue_reaction reaction);

/* Do a bounded piece of background work: save the history, find candidates. Returns 1 while there is more,
 * else 0; on failure it sets `library.error`. */
int segue_radio_step(segue_radio *radio);

/* The half of that which only reads: a bounded piece of finding candidates. */
int segue_radio_fill(segue_radio *radio);

/* Fill `songs` with a mix, leaning away from recent skips, and return how many: fewer than `count` when it
 * would have to repeat a song or a version of one, or to play a kind that stays out. */
int segue_radio_mix(segue_radio *radio, uint32_t *songs, uint32_t count);

/* To keep a radio over a power-off: call this, and store that many bytes from the start of its memory. */
uint32_t segue_radio_save(segue_radio *radio);

/* Read those bytes back into the memory, and call this. Filters stay; set `marks` again.
 * Returns NULL when they are damaged or belong to another export: start a new radio then. */
segue_radio *segue_radio_restore(void *memory, size_t size, segue_library *library);

/* ---- Filters ----
 *
 * A radio plays only the songs that pass its filter on every trait. Change them at any time.
 *
 *     segue_radio_filter(radio, SEGUE_YEAR, SEGUE_ONLY, 1970, 1979);
 *     segue_radio_mood(radio, SEGUE_CALM);
 */

typedef int segue_trait;
enum segue_traits {
    SEGUE_ENERGY, /* as in segue_song */
    SEGUE_TEMPO,  /* as in segue_song, but any above 255 counts as 255 */
    SEGUE_YEAR,   /* as in segue_song, but any before 1845 or after 2099 counts as that */
    SEGUE_GENRE,  /* by the numbers of segue_genre_read */
    SEGUE_TRAITS
};

typedef int segue_choice;
enum segue_choices {
    SEGUE_ANY,   /* lift the trait's filter */
    SEGUE_ONLY,  /* play these values, and no others */
    SEGUE_ALSO,  /* let these in as well */
    SEGUE_EXCEPT /* keep these out as well */
};

/* Change a trait's filter, for the values from `first` to `last`. Only genres need a read. */
int segue_radio_filter(segue_radio *radio, segue_trait trait, segue_choice choice, uint32_t first, uint32_t last);

enum { SEGUE_GENRE_NAME_BYTES = 96 };

typedef struct {
    char name[SEGUE_GENRE_NAME_BYTES]; /* UTF-8 */
    uint8_t mixes[32];                 /* private: a bit for each mix of genres that has this one */
} segue_genre;

/* Read one of the `library.genres`, which go from the commonest down: for a menu. The last is named "". It has the
 * songs added on the player, and the rarest, if the library has more than 254 different mixes of genres. */
int segue_genre_read(segue_library *library, uint32_t number, segue_genre *genre);

typedef int segue_mood;
enum segue_moods { SEGUE_ANY_MOOD, SEGUE_CALM, SEGUE_LIVELY };

/* Set the filter on energy to the calmest, or liveliest, two fifths of the library. It reads nothing. A radio with
 * no seed that has not yet picked starts among the calmest, or liveliest, tenth. */
int segue_radio_mood(segue_radio *radio, segue_mood mood);

#ifdef __cplusplus
}
#endif

#endif
