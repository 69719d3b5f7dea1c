/* For programs that write `.segue/`, or take it apart: where things lie in the files, and a few calls that a player
 * has no use for. docs/formats.md is the specification. Compile exporter.c in place of segue.c to get the calls.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef SEGUE_EXPORT_H
#define SEGUE_EXPORT_H

#include "segue.h"

/* ---- Headers ---- */

enum {
    SEGUE_SECTOR_BYTES = 512,
    SEGUE_HEADER_BYTES = 48,
    SEGUE_HEADER_STRIDE = 4096 /* between a header's two copies, so that no torn write reaches both */
};

/* Which of a header's two copies is live, 0 or 1, given the start of `head` or of a history file. */
int segue_header_live(int file, const void *data, uint32_t size);

/* ---- The songs ---- */

enum {
    SEGUE_CELLS_AT = 2048,
    SEGUE_MAX_CELLS = 16384,
    SEGUE_MAX_CELL_SONGS = 4095,
    SEGUE_MAX_NEAR_CELLS = 192, /* that a search reads, whatever its reach */
    SEGUE_SOUND_LIMIT = 63,
    SEGUE_ADDED_STRIDE = 2048,  /* a profile, a name record and a checksum */
    SEGUE_MAX_NAMES_BYTES = SEGUE_ADDED_STRIDE - SEGUE_PROFILE_BYTES - 4
};

/* Where a profile's fields lie, after its sound. */
enum segue_profile_fields {
    SEGUE_PROFILE_HUB = 64,
    SEGUE_PROFILE_SECONDS = 66,
    SEGUE_PROFILE_ARTIST = 68,
    SEGUE_PROFILE_ENERGY = 70,
    SEGUE_PROFILE_ALBUM = 71,
    SEGUE_PROFILE_GENRE = 73,
    SEGUE_PROFILE_WORK = 74,
    SEGUE_PROFILE_FLAGS = 77,
    SEGUE_PROFILE_YEAR = 78,
    SEGUE_PROFILE_TEMPO = 79
};

enum segue_flags {
    SEGUE_FLAG_STARS = 7,
    SEGUE_FLAG_CHRISTMAS = 8,
    SEGUE_FLAG_GENRE_IS_GUESS = 16,
    SEGUE_FLAG_COPY = 32,
    SEGUE_FLAG_SPOKEN = 64,
    SEGUE_FLAG_CUE_TRACK = 128
};

enum {
    SEGUE_FIRST_YEAR = 1845,  /* whose byte is 1 */
    SEGUE_UNLISTED_MIX = 255  /* the genre byte of a song whose mix of genres has no number */
};

/* The byte that stands for an energy, a tempo or a year in a profile. */
uint32_t segue_trait_byte(segue_trait trait, uint32_t value);

/* Allow filters on an export of format 1, having mapped a copy of its profiles with those bytes filled in. */
void segue_library_has_traits(segue_library *library);

/* A path's key in the path index. */
uint32_t segue_path_key(const char *path);

/* A cell is laid out as a profile with no hub term, so that one scan serves both. */
enum segue_cell_fields { SEGUE_CELL_FIRST = 68, SEGUE_CELL_COUNT = 72 };

/* Open the start of a songs file that is being made, as far as its profiles, so as to search it. The memory is
 * 4-byte aligned, and stays put. */
int segue_draft_open(segue_library *library, const void *songs, uint32_t size);

/* Work out the header's word for moods. */
uint32_t segue_draft_moods(segue_library *library);

/* ---- The history ---- */

enum {
    SEGUE_LOG_AT = 2 * SEGUE_HEADER_STRIDE,
    SEGUE_TABLES_AT = SEGUE_LOG_AT + SEGUE_LOG_EVENTS * SEGUE_SECTOR_BYTES,
    SEGUE_TABLE_PIECE_BYTES = 4096, /* a table is a whole number of these */
    SEGUE_TICK_SECONDS = 4096,
    SEGUE_HALF_LIFE_TICKS = 512, /* 24 days */
    SEGUE_MAX_TICK_LEAP = 8192, /* 388 days: a clock that leaps further is taken to be wrong, then or now */
    SEGUE_REACTION_SHIFT = 24   /* in an event's `what` */
};

enum {
    SEGUE_DIARY_AT = SEGUE_HEADER_STRIDE,
    SEGUE_DIARY_PAGE_ENTRIES = 16,
    SEGUE_MAX_DIARY_ENTRIES = 0xFFFFFF
};

/* A song's entry in the table: the tick of its last play (0 for none), its signed score then, and its verdict. */
enum { SEGUE_TICK_MASK = 0xFFFFF, SEGUE_SCORE_SHIFT = 20, SEGUE_VERDICT_SHIFT = 28, SEGUE_MAX_SCORE = 100 };

/* How far each reaction moves a song's score. */
enum segue_scores {
    SEGUE_SCORE_EARLY_SKIP = -24,
    SEGUE_SCORE_LATE_SKIP = -8,
    SEGUE_SCORE_PLAYED = 6,
    SEGUE_SCORE_REPLAYED = 16
};

typedef struct {
    const segue_event *events; /* those that the table does not yet include, oldest first */
    uint32_t count;
    uint32_t in_table; /* how many came before them */
    uint32_t table_at; /* the live table's offset in the file */
    uint32_t orphans;  /* only format 1 has any */
    uint32_t tick;     /* the history's clock */
} segue_history_state;

/* Describe an open history. The events lie in the library, and change with it. */
segue_history_state segue_history_describe(const segue_library *library);

/* Open a whole history file, to read only, without the songs file, which may be the part that is lost. The memory
 * is 4-byte aligned, and stays put. */
int segue_history_open_alone(segue_library *library, const void *history, uint32_t size);

/* Apply events, in order, to a table of `songs` entries in the CPU's byte order. */
void segue_history_replay(uint32_t *entries, uint32_t songs, const segue_event *events, uint32_t count);

/* List the songs that the history knows anything of, given room for all, and return how many. */
int segue_history_known(segue_library *library, uint32_t *songs);

/* As segue_library_time, for a clock fine enough to tell which of two verdicts in one second was the later. */
void segue_library_fine_time(segue_library *library, uint32_t time, uint32_t microseconds);

/* Judge the next of a row of plays, as the radio does. Start `last_played` at SEGUE_NO_SONG, and pass it again. */
segue_reaction segue_history_judge_next(uint32_t *last_played, uint32_t song, uint32_t duration_ms,
                                        uint32_t played_ms, segue_ending ending);

/* ---- Search, in as few calls from Python as can be ---- */

typedef struct {
    double spread; /* its squared distance over the usual one between neighbours */
    uint64_t song;
    uint8_t size;  /* of its name record; 0 if that is too long, or not in a mapped songs file */
    uint8_t record[255];
} segue_named;

/* Find the same songs as segue_song_nearest, but sooner, given `widest` from the songs file's header. */
int segue_song_nearest_quickly(segue_library *library, uint32_t song, segue_match *matches, uint32_t count, int exact,
                               uint32_t widest);

/* The same, and also copy out each one's names. */
int segue_song_nearest_named(segue_library *library, uint32_t song, segue_match *matches, uint32_t count, int exact,
                             uint32_t widest, segue_named *named);

/* ---- The radio, where a pass over every profile costs little ---- */

/* As segue_radio_mood, but keep to two fifths of the songs that the marks and the other filters leave. */
int segue_radio_fit_mood(segue_radio *radio, segue_mood mood);

/* Return whether the marks and the filters let a song in, leaving aside whether it is a copy. */
int segue_radio_allows(segue_radio *radio, uint32_t song);

/* Set SEGUE_MARK_OUT on each song that the radio would never pick, and on those of these kinds. */
int segue_radio_mark_out(segue_radio *radio, uint32_t kinds);

/* For a smart shuffle: pick up to `count` unplayed songs that sound like `landing`, and return how many. They keep
 * every rule, unless they `may_bend` those up to SEGUE_RULE_VERSION. Call segue_radio_mark_out first. */
int segue_radio_leap(segue_radio *radio, uint32_t landing, int may_bend, uint32_t *songs, uint32_t count);

#endif
