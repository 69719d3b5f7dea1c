#include "buttons.h"

#include <string.h>

enum { LIST_SONGS = 10 };

static const char help[] =
    "seed PATH   start a radio from a song\n"
    "any         start one from anywhere\n"
    "calm        or from a mood; also `lively`\n"
    "end         the song plays to its end\n"
    "skip MS     it is skipped after so long\n"
    "love, ban, undo\n"
    "peek        what comes next, if it is played and if it is skipped\n"
    "near, exact the nearest songs, from the nearest cells or from all\n"
    "mix         the next ten songs at once\n"
    "years A B   only these; the same for tempo\n"
    "genres      list them; `genre N` plays only that one, and `without N` all but it\n"
    "anything    lift every filter\n"
    "small       power on again, in 12 KiB\n"
    "steps N     background steps allowed after each button\n"
    "variety N   0 to 255\n"
    "time N      seconds since 1970\n"
    "sleep, wake the disk\n"
    "restart     save the radio, lose all memory, and carry on\n"
    "quit\n";

/* All of Segue's RAM. */
static segue_library library;
static segue_radio_memory memory;

/* Or only so much of it. With the stack that is under 12 KiB, and a player with no more would declare just this:
 *
 *     static uint64_t library_space[(SMALL_LIBRARY + 7) / 8], radio_space[SMALL_RADIO / 8];
 */
#define SMALL_LIBRARY SEGUE_LIBRARY_BYTES(2048)
#define SMALL_RADIO SEGUE_RADIO_BYTES(24)
static size_t library_size = sizeof library, radio_size = sizeof memory;

static segue_radio *radio;
static uint32_t playing, steps = UINT32_MAX;

const char *file_name(int file) { return file == FILE_RADIO ? "radio" : segue_file_name(file); }

static void say_number(uint32_t number) {
    char digits[11], *first = digits + sizeof digits - 1;
    *first = 0;
    do *--first = (char)('0' + number % 10);
    while (number /= 10);
    say(first);
}

static int report(int status) {
    if (status >= 0) return 1;
    say("error: ");
    say(segue_error_text(status));
    say("\n");
    return 0;
}

static void say_song(const char *label, uint32_t song) {
    segue_song details;
    say(label);
    say_number(song);
    if (segue_song_read(&library, song, &details) == SEGUE_OK) { /* not while the disk sleeps */
        say(" ");
        say(details.path);
    }
    say("\n");
}

int power_on(void) {
    radio = NULL;
    if (!report(segue_library_open_sized(&library, library_size, read_at, NULL))) return 0;
    report(segue_history_open(&library, write_at, sync_file)); /* without one it plays as a guest */
    say_number(library.songs);
    say(" songs\n");
    return 1;
}

static void power_off(void) {
    int file;
    library.asleep = 0;
    while (segue_history_step(&library)) {}
    for (file = 0; file < FILES; file++)
        if (sync_file(NULL, file, 1)) library.error = SEGUE_ERR_WRITE;
    report(library.error);
}

static int restart(void) {
    uint8_t *bytes = (uint8_t *)&memory;
    uint32_t size = segue_radio_save(radio), at;
    int32_t moved;
    for (at = 0; at < size; at += (uint32_t)moved)
        if ((moved = write_at(NULL, FILE_RADIO, at, bytes + at, size - at)) <= 0) break;
    power_off();
    memset(&memory, 0xA5, sizeof memory);
    memset(&library, 0xA5, sizeof library);

    if (!power_on()) return 0;
    for (at = 0; at < size; at += (uint32_t)moved)
        if ((moved = read_at(NULL, FILE_RADIO, at, bytes + at, size - at)) <= 0) break;
    radio = segue_radio_restore(&memory, radio_size, &library);
    say(radio ? "radio restored\n" : "radio lost\n");
    return 1;
}

static void play_next(void) {
    if (report(segue_radio_next(radio, &playing))) say_song("playing ", playing);
}

static void start(uint32_t seed, segue_mood mood) {
    radio = segue_radio_init(&memory, radio_size, &library, seed);
    if (radio && report(segue_radio_mood(radio, mood))) play_next(); /* else library.error says why */
}

static int use_small_memory(void) {
    power_off();
    library_size = SMALL_LIBRARY;
    radio_size = SMALL_RADIO;
    return power_on();
}

static void list_genres(void) {
    segue_genre genre;
    uint32_t number;
    for (number = 0; number < library.genres && report(segue_genre_read(&library, number, &genre)); number++) {
        say_number(number);
        say(" ");
        say(genre.name[0] ? genre.name : "(others)");
        say("\n");
    }
}

static void lift_filters(void) {
    segue_trait trait;
    for (trait = 0; trait < SEGUE_TRAITS; trait++) report(segue_radio_filter(radio, trait, SEGUE_ANY, 0, 0));
}

static void move_on(uint32_t played_ms, int ending) {
    report(segue_radio_feedback(radio, playing, played_ms, ending));
    play_next();
}

static void judge(int reaction) {
    if (report(segue_history_add(&library, playing, reaction))) report(segue_radio_steer(radio, playing, reaction));
}

static void peek(void) {
    uint32_t if_played, if_skipped;
    if (!report(segue_radio_peek(radio, &if_played, &if_skipped))) return;
    say_song("  if played ", if_played);
    say_song("  if skipped ", if_skipped);
}

static void list_nearest(int exact) {
    segue_match matches[LIST_SONGS];
    int count = segue_song_nearest(&library, playing, matches, LIST_SONGS, exact), i;
    report(count);
    for (i = 0; i < count; i++) {
        say("  at ");
        say_number(matches[i].distance);
        say_song(" is ", matches[i].song);
    }
}

static void mix(void) {
    uint32_t songs[LIST_SONGS];
    int count = segue_radio_mix(radio, songs, LIST_SONGS), i;
    report(count);
    for (i = 0; i < count; i++) say_song("  mixed ", playing = songs[i]);
}

/* What follows the word, if the line begins with it; else NULL. */
static const char *after(const char *line, const char *word) {
    while (*word && *word == *line) word++, line++;
    return *word || (*line && *line != ' ') ? NULL : line + (*line == ' ');
}

static uint32_t number(const char *digits) {
    uint32_t value = 0;
    while (*digits >= '0' && *digits <= '9') value = value * 10 + (uint32_t)(*digits++ - '0');
    return value;
}

/* Filter by the one or two numbers in a text. */
static void filter(segue_trait trait, segue_choice choice, const char *numbers) {
    const char *last = numbers;
    while (*last && *last++ != ' ') {}
    report(segue_radio_filter(radio, trait, choice, number(numbers), number(*last ? last : numbers)));
}

int press(const char *line) {
    const char *rest;
    uint32_t seed, step;
    if (after(line, "quit")) {
        power_off();
        return 0;
    }
    if ((rest = after(line, "seed"))) {
        if (report(segue_song_find(&library, rest, &seed))) start(seed, SEGUE_ANY_MOOD);
    } else if (after(line, "any")) start(SEGUE_NO_SONG, SEGUE_ANY_MOOD);
    else if (after(line, "calm")) start(SEGUE_NO_SONG, SEGUE_CALM);
    else if (after(line, "lively")) start(SEGUE_NO_SONG, SEGUE_LIVELY);
    else if (after(line, "genres")) list_genres();
    else if (after(line, "small")) return use_small_memory();
    else if ((rest = after(line, "steps"))) steps = number(rest);
    else if ((rest = after(line, "time"))) segue_library_time(&library, number(rest));
    else if (after(line, "sleep")) library.asleep = 1;
    else if (after(line, "wake")) library.asleep = 0;
    else if (!radio) say(help);
    else if (after(line, "end")) move_on(0, SEGUE_FINISHED);
    else if ((rest = after(line, "skip"))) move_on(number(rest), SEGUE_SKIPPED);
    else if (after(line, "love")) judge(SEGUE_LOVED);
    else if (after(line, "ban")) judge(SEGUE_BANNED);
    else if (after(line, "undo")) report(segue_history_undo(&library));
    else if (after(line, "peek")) peek();
    else if (after(line, "near")) list_nearest(0);
    else if (after(line, "exact")) list_nearest(1);
    else if (after(line, "mix")) mix();
    else if ((rest = after(line, "variety"))) segue_radio_settings(radio)->variety = (uint8_t)number(rest);
    else if ((rest = after(line, "years"))) filter(SEGUE_YEAR, SEGUE_ONLY, rest);
    else if ((rest = after(line, "tempo"))) filter(SEGUE_TEMPO, SEGUE_ONLY, rest);
    else if ((rest = after(line, "genre"))) filter(SEGUE_GENRE, SEGUE_ONLY, rest);
    else if ((rest = after(line, "without"))) filter(SEGUE_GENRE, SEGUE_EXCEPT, rest);
    else if (after(line, "anything")) lift_filters();
    else if (after(line, "restart")) return restart();
    else say(help);

    /* A real player takes one of these between audio buffers. */
    for (step = 0; radio && step < steps && segue_radio_step(radio); step++) {}
    report(library.error);
    library.error = 0;
    return 1;
}
