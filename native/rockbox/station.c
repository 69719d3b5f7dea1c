/* The station: the kernel's radio, following what Rockbox plays. See station.h. */
#include <string.h>

#include "../segue.h"
#include "station.h"

#include "paths.c"

#include "hearings.c"

#ifndef STATION_FOLDER
#define STATION_FOLDER "/.rockbox/segue"
#endif
#define DIARY_PATH STATION_FOLDER "/diary" /* outside the music, so that it outlasts any copying */
#define STATE_PATH STATION_FOLDER "/radio"

enum {
    STATE_VERSION = 1,
    PICK_TRIES = 32,      /* unplayable songs in a row, before the radio gives up until the next song */
    SUSPEND_SONGS = 3,    /* queued before another plugin runs */
    SEARCH_DEPTH = 2,     /* of folders, to find "/<microSD1>/Music" with nothing playing */
    SPARE_HEARINGS = 2,   /* room for those that come while the disk spins up */
    CHECKS_AFTER_PICK = 2 /* calls of station_work, a second apart: the disk spins for three seconds at least */
};

/* The state file holds this, and then the kernel's radio. */
static struct {
    uint32_t version, on, mood;
    uint32_t queued;        /* the radio's latest pick, or SEGUE_NO_SONG */
    uint32_t has_music;     /* since "" is the root */
    char music[PATH_BYTES]; /* the folder that holds .segue/ */
} state;

static segue_library library;
static segue_radio_memory radio_memory;
static segue_radio *radio;     /* NULL until the export is open */
static int files[SEGUE_FILES]; /* each descriptor plus one, so that 0 is closed */
static bool unsaved;           /* the radio has changed since it was saved */
static bool gave_up;           /* nothing could be opened or queued: wait for another song or a command */
static int checks_left;        /* of whether Rockbox could read the latest pick */
static char scratch_path[PATH_BYTES];

/* ---- The export's files. They are opened when needed, and closed after each piece of work. ---- */

static int open_export(int file) {
    static char path[PATH_BYTES];
    bool is_written = file == SEGUE_FILE_HISTORY || file == SEGUE_FILE_HISTORY + 1 || file == SEGUE_FILE_DIARY;
    int descriptor;
    if (file == SEGUE_FILE_OWN_DIARY) return player_open(DIARY_PATH, PLAYER_UPDATE);
    if (!join_path(path, state.music, "/.segue/", segue_file_name(file))) return -1;
    descriptor = is_written ? player_open(path, PLAYER_UPDATE) : -1;
    return descriptor < 0 ? player_open(path, PLAYER_READ) : descriptor; /* a locked card still plays */
}

static int descriptor_of(int file) {
    if (files[file] <= 0) files[file] = open_export(file) + 1;
    return files[file] - 1;
}

static int32_t read_export(void *context, int file, uint32_t offset, void *data, uint32_t size) {
    (void)context;
    return descriptor_of(file) < 0 ? -1 : player_read(descriptor_of(file), offset, data, size);
}

static int32_t write_export(void *context, int file, uint32_t offset, const void *data, uint32_t size) {
    (void)context;
    return descriptor_of(file) < 0 ? -1 : player_write(descriptor_of(file), offset, data, size);
}

/* Plugins have no other way to flush a file. */
static int close_export(void *context, int file, int wait) {
    int descriptor = files[file] - 1;
    (void)context;
    (void)wait;
    files[file] = 0;
    return descriptor < 0 ? 0 : player_close(descriptor);
}

static void close_files(void) {
    int file;
    for (file = 0; file < SEGUE_FILES; file++) close_export(NULL, file, 1);
}

/* ---- Finding the music. ---- */

static bool holds_export(const char *folder) {
    static char path[PATH_BYTES];
    int head = -1;
    if (join_path(path, folder, "/.segue/", segue_file_name(SEGUE_FILE_HEAD))) head = player_open(path, PLAYER_READ);
    if (head >= 0) player_close(head);
    return head >= 0;
}

/* Cut a song's path down to the nearest folder that holds an export. */
static bool find_export_above(char *path) {
    while (go_to_parent(path))
        if (holds_export(path)) return true;
    return false;
}

/* Lengthen a folder's path to one that holds an export, exactly `depth` levels down. */
static bool find_export_below(char *folder, int depth) {
    int nth;
    if (!depth) return holds_export(folder);
    for (nth = 0; player_enter_folder(folder, nth); nth++) {
        if (find_export_below(folder, depth - 1)) return true;
        go_to_parent(folder);
    }
    return false;
}

/* Put in `folder` the music around the playing song, else that of the last run, else the first on the player. */
static bool find_music(char *folder) {
    const hearing *playing = latest_hearing(HEARING_PLAYS);
    int depth;
    if (playing && join_path(folder, playing->path, "", "") && find_export_above(folder)) return true;
    if (state.has_music && join_path(folder, state.music, "", "") && holds_export(folder)) return true;
    folder[0] = '\0';
    for (depth = 0; depth <= SEARCH_DEPTH; depth++)
        if (find_export_below(folder, depth)) return true;
    return false;
}

static uint32_t song_at(const char *path) {
    const char *inside = path_inside(state.music, path);
    uint32_t song;
    if (!inside) return SEGUE_NO_SONG;
    join_halves(scratch_path, inside);
    return segue_song_find(&library, scratch_path, &song) == SEGUE_OK ? song : SEGUE_NO_SONG;
}

static uint32_t playing_song(void) {
    const hearing *playing = latest_hearing(HEARING_PLAYS);
    return playing ? song_at(playing->path) : SEGUE_NO_SONG;
}

/* ---- Starting, saving and restoring the radio. ---- */

static void find_candidates(void) {
    while (segue_radio_fill(radio)) player_yield();
}

static void save_history(void) {
    while (segue_history_step(&library)) player_yield();
}

static int new_radio(uint32_t seed) {
    hearing *playing = latest_hearing(HEARING_PLAYS);
    radio = segue_radio_init(&radio_memory, sizeof radio_memory, &library, seed);
    if (!radio) return library.error;
    state.queued = SEGUE_NO_SONG;
    segue_radio_settings(radio)->random = player_random();
    if (player_is_in_december()) segue_radio_settings(radio)->allow |= SEGUE_CHRISTMAS;
    segue_radio_mood(radio, (segue_mood)state.mood);
    if (playing && seed != SEGUE_NO_SONG) {
        playing->song = seed;
        playing->told = true;
        playing->is_talk = false;
    }
    find_candidates();
    unsaved = true;
    return SEGUE_OK;
}

static void save_state(void) {
    int file = player_open(STATE_PATH, PLAYER_CREATE);
    if (file < 0) return;
    state.version = STATE_VERSION;
    player_write(file, 0, &state, sizeof state);
    if (radio) player_write(file, sizeof state, &radio_memory, segue_radio_save(radio));
    player_close(file);
    unsaved = false;
}

static bool load_state(uint32_t offset, void *data, uint32_t size) {
    int file = player_open(STATE_PATH, PLAYER_READ);
    int32_t moved = file < 0 ? -1 : player_read(file, offset, data, size);
    if (file >= 0) player_close(file);
    return moved > 0;
}

void station_wake(void) {
    if (!load_state(0, &state, sizeof state) || state.version != STATE_VERSION || state.mood > SEGUE_LIVELY ||
        state.music[PATH_BYTES - 1])
        memset(&state, 0, sizeof state);
}

bool station_is_on(void) { return state.on; }

/* Open the export, and carry on the saved radio. After a sync its numbers are void, so it starts afresh. */
static int open_radio(void) {
    int status;
    if (radio) return SEGUE_OK;
    if (!find_music(scratch_path)) return SEGUE_ERR_READ;
    state.has_music = join_path(state.music, scratch_path, "", "");
    status = segue_library_open(&library, read_export, NULL);
    if (status == SEGUE_OK) status = segue_history_open(&library, write_export, close_export);
    if (status != SEGUE_OK) return status;
    segue_library_time(&library, player_time());
    if (load_state(sizeof state, &radio_memory, sizeof radio_memory))
        radio = segue_radio_restore(&radio_memory, sizeof radio_memory, &library);
    return radio ? SEGUE_OK : new_radio(playing_song());
}

static void close_radio(void) {
    uint32_t nth;
    if (radio && unsaved) save_state();
    radio = NULL;
    close_files();
    for (nth = 0; nth < hearings.count; nth++) hearing_at(nth)->told = false;
}

/* ---- Learning. ---- */

static void give_feedback(const hearing *heard) {
    /* A song that was stopped near its end has had its play, however it goes on. */
    bool counted = segue_history_judge(heard->length_ms, heard->resumed_ms, SEGUE_STOPPED, 0) == SEGUE_PLAYED;
    if (heard->ending == SEGUE_UNPLAYABLE) return;
    segue_library_time(&library, heard->time);
    segue_radio_feedback(radio, heard->song, counted ? 0 : heard->reached_ms, counted ? SEGUE_STOPPED : heard->ending);
    save_history();
}

static void tell_beginning(hearing *heard) {
    uint8_t profile[SEGUE_PROFILE_BYTES];
    heard->told = true;
    heard->song = radio ? song_at(heard->path) : SEGUE_NO_SONG;
    if (heard->song == SEGUE_NO_SONG || segue_song_profile(&library, heard->song, profile) != SEGUE_OK) return;
    heard->is_talk = segue_profile_kinds(profile) & SEGUE_SPOKEN & ~segue_radio_settings(radio)->allow;
    segue_radio_play(radio, heard->song);
    find_candidates();
}

static bool has_news(void) { return hearings.count && (!hearing_at(0)->told || hearing_at(0)->stage == HEARING_OVER); }

/* Tell the radio what has begun and ended. With no export to open, that is left to Rockbox's log. */
static void learn(void) {
    if (!has_news()) return;
    gave_up = open_radio() != SEGUE_OK;
    while (has_news()) {
        hearing *heard = hearing_at(0);
        if (heard->told) {
            if (radio && heard->song != SEGUE_NO_SONG) give_feedback(heard);
            drop_first_hearing();
        } else {
            tell_beginning(heard);
        }
        unsaved = true;
    }
}

/* ---- Picking. ---- */

/* Put a song's path in `scratch_path`, and say whether the player can play it. */
static bool locate_song(uint32_t song) {
    segue_song details;
    if (segue_song_read(&library, song, &details) != SEGUE_OK) return false;
    if (!join_path(scratch_path, state.music, "/", details.path)) return false;
    return player_can_play(scratch_path) || (split_halves(scratch_path) && player_can_play(scratch_path));
}

/* Make the radio move on from a song as though it had been played, with no opinion of it. */
static void pass_over(uint32_t song) {
    segue_radio_play(radio, song);
    segue_radio_feedback(radio, song, 0, SEGUE_UNPLAYABLE);
}

/* Choose the next song, and put its path in `scratch_path`. A plugin can't take an entry out of the playlist again,
 * so it is the song that should follow a skip: a listener who does not skip is content with either. */
static int pick_song(uint32_t *song) {
    int tries;
    for (tries = 0; tries < PICK_TRIES; tries++) {
        uint32_t if_played;
        int status = segue_radio_peek(radio, &if_played, song);
        if (status != SEGUE_OK || locate_song(*song)) return status;
        pass_over(*song);
    }
    return SEGUE_ERR_EMPTY;
}

static int queue_song(void) {
    int status = pick_song(&state.queued);
    if (status == SEGUE_OK && !player_queue(scratch_path)) status = SEGUE_ERR_FULL;
    unsaved = true;
    gave_up = status != SEGUE_OK;
    checks_left = gave_up ? 0 : CHECKS_AFTER_PICK;
    return status;
}

static int songs_to_come(void) {
    playlist_place place = player_place();
    return place.length - place.number;
}

/* No music starts after a podcast or an audiobook, or after any file from outside the music folder. */
static bool is_following(void) {
    const hearing *playing = latest_hearing(HEARING_PLAYS);
    return state.on && !gave_up && playing && !playing->is_talk && path_inside(state.music, playing->path);
}

static bool is_song_due(void) { return is_following() && songs_to_come() <= 0; }

void station_work(bool disk_awake) {
    bool is_crowded = hearings.count + SPARE_HEARINGS >= STATION_HEARINGS;
    if (!player_is_playing()) station_playback_began();
    if (checks_left && checks_left-- && radio && is_following() && player_last_entry_failed()) {
        pass_over(state.queued);
        queue_song();
    }
    if (disk_awake || is_crowded || is_song_due()) learn();
    if (is_song_due()) {
        gave_up = open_radio() != SEGUE_OK;
        if (radio) queue_song();
    }
    if (disk_awake && radio && unsaved && !player_is_playing()) save_state(); /* the power may be about to go */
    close_files();
}

void station_let_go(void) {
    if (!player_is_playing()) station_playback_began();
    learn();
    close_radio();
    checks_left = 0;
    gave_up = false;
}

void station_suspend(void) {
    station_work(true);
    while (radio && is_following() && songs_to_come() < SUSPEND_SONGS) {
        if (state.queued != SEGUE_NO_SONG) pass_over(state.queued);
        queue_song();
    }
    station_let_go();
}

/* ---- The menu. ---- */

static const char *trouble_with(int status) {
    switch (status) {
    case SEGUE_ERR_READ: return "No music is synced. Run segue sync on your computer.";
    case SEGUE_ERR_NEWER: return "A later Segue synced this player. Update the plugin.";
    case SEGUE_ERR_NO_SONG: return "Segue does not know this song. Sync again.";
    case SEGUE_ERR_EMPTY: return "No song is left to play.";
    case SEGUE_ERR_FULL: return "The playlist is full.";
    case SEGUE_ERR_WRITE: return "The history can't be saved.";
    default: return "Segue's files are damaged. Sync again.";
    }
}

static int start_playing(void) {
    uint32_t song;
    int status = open_radio();
    if (status == SEGUE_OK) status = pick_song(&song);
    if (status == SEGUE_OK && !player_start(scratch_path)) status = SEGUE_ERR_FULL;
    return status;
}

const char *station_play(void) {
    int status = start_playing();
    close_files();
    return status == SEGUE_OK ? NULL : trouble_with(status);
}

static int switch_on(station_command command, bool keep_queue) {
    uint32_t seed = command == STATION_FROM_ANYWHERE ? SEGUE_NO_SONG : playing_song();
    int status;
    if (command == STATION_FROM_THIS_SONG && seed == SEGUE_NO_SONG) return SEGUE_ERR_NO_SONG;
    state.mood = command == STATION_CALM ? SEGUE_CALM : command == STATION_LIVELY ? SEGUE_LIVELY : SEGUE_ANY_MOOD;
    status = new_radio(seed);
    if (status != SEGUE_OK) return status;
    if (seed == SEGUE_NO_SONG) {
        status = start_playing();
    } else if (!keep_queue || songs_to_come() <= 0) {
        status = pick_song(&state.queued); /* before anything is dropped */
        if (status == SEGUE_OK && songs_to_come() > 0) player_clear_queue();
        if (status == SEGUE_OK) status = queue_song();
    }
    state.on = status == SEGUE_OK;
    gave_up = false;
    return status;
}

static int give_verdict(int verdict) {
    uint32_t song = playing_song();
    int status;
    if (song == SEGUE_NO_SONG) return SEGUE_ERR_NO_SONG;
    segue_library_time(&library, player_time());
    library.error = SEGUE_OK;
    status = segue_history_add(&library, song, verdict);
    save_history();
    if (status != SEGUE_OK || library.error) return SEGUE_ERR_WRITE;
    segue_radio_steer(radio, song, verdict);
    find_candidates();
    if (verdict == SEGUE_BANNED) player_next();
    return SEGUE_OK;
}

const char *station_do(station_command command, bool keep_queue) {
    static const char *const done[] = {
        [STATION_FROM_THIS_SONG] = "Radio on", [STATION_FROM_ANYWHERE] = "Radio on", [STATION_CALM] = "Calm radio on",
        [STATION_LIVELY] = "Lively radio on",  [STATION_LOVE] = "Loved",             [STATION_BAN] = "Banned",
        [STATION_STOP] = "Radio off"};
    const hearing *playing;
    int status = SEGUE_OK;
    learn();
    playing = latest_hearing(HEARING_PLAYS);
    if (command == STATION_STOP) {
        state.on = false;
    } else {
        if (playing && playing->song == SEGUE_NO_SONG) close_radio(); /* it may be in another library, on the card */
        status = open_radio();
    }
    if (status == SEGUE_OK && command <= STATION_LIVELY) status = switch_on(command, keep_queue);
    if (status == SEGUE_OK && command == STATION_LOVE) status = give_verdict(SEGUE_LOVED);
    if (status == SEGUE_OK && command == STATION_BAN) status = give_verdict(SEGUE_BANNED);
    save_state();
    close_files();
    return status == SEGUE_OK ? done[command] : trouble_with(status);
}
