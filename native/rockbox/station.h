/* The radio as a Rockbox plugin.
 *
 * plugin.c holds every call to Rockbox. It passes events to the station_* functions, and supplies the player_*
 * functions through which the station acts. The station itself (station.c, and the files that it includes) knows
 * nothing of Rockbox's headers, so it is tested on a desktop.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef SEGUE_STATION_H
#define SEGUE_STATION_H

#include <stdbool.h>
#include <stdint.h>

enum { PATH_BYTES = 260 }; /* Rockbox's limit, with the NUL */

/* Where playback stands in the playlist. */
typedef struct {
    int number; /* of the current entry, from 1 */
    int length;
} playlist_place;

/* What Rockbox says when a song begins or ends. */
typedef struct {
    const char *path;
    uint32_t elapsed_ms, length_ms;
    bool by_itself; /* TEF_AUTO_SKIP */
    playlist_place place;
    uint32_t time; /* the player's clock, or 0 without one */
} track_report;

typedef enum {
    STATION_FROM_THIS_SONG,
    STATION_FROM_ANYWHERE,
    STATION_CALM,
    STATION_LIVELY,
    STATION_LOVE,
    STATION_BAN,
    STATION_STOP
} station_command;

/* ---- Events. These only take notes in memory, so any thread may call them. ---- */

void station_song_began(const track_report *report);
void station_song_ended(const track_report *report);
void station_song_rewound(const track_report *report);
void station_playback_began(void);

/* ---- Work. Call these from one thread. Each leaves every file closed. ---- */

/* Load what the last run saved. */
void station_wake(void);

bool station_is_on(void);

/* Learn from the events so far, and see that a next song is queued. With `disk_awake` false, storage is touched only
 * to queue a song, which Rockbox would then read anyway, or when there is no room for more notes. */
void station_work(bool disk_awake);

/* Carry out a choice from the menu, and return what to tell the listener. With `keep_queue`, a radio that follows
 * the playing song waits for the songs that are still to come, rather than replace them. */
const char *station_do(station_command command, bool keep_queue);

/* Start a new playlist with the radio's next song. Returns NULL, or what went wrong. */
const char *station_play(void);

/* Save everything, and forget the export: a computer is about to have the disk, or a card has come or gone. */
void station_let_go(void);

/* The same, before another plugin takes our memory. A few songs are queued first, to play meanwhile. */
void station_suspend(void);

/* ---- The player. ---- */

typedef enum { PLAYER_READ, PLAYER_UPDATE, PLAYER_CREATE } player_access;

/* Returns a descriptor, or below 0. PLAYER_CREATE keeps the contents of a file that exists. */
int player_open(const char *path, player_access access);
int32_t player_read(int file, uint32_t offset, void *data, uint32_t size);
int32_t player_write(int file, uint32_t offset, const void *data, uint32_t size);
int player_close(int file);

/* Add "/" and the name of its `nth` subfolder to `folder`, which has room for PATH_BYTES. False if there is none. */
bool player_enter_folder(char *folder, int nth);

/* Whether the file exists, and is of a kind that the player knows. */
bool player_can_play(const char *path);

bool player_is_playing(void); /* or paused */
playlist_place player_place(void);

/* Whether the last entry has proved unplayable. It reads storage. */
bool player_last_entry_failed(void);

/* Add a song at the end of the playlist, behind whatever the listener inserts later. False if it is full. */
bool player_queue(const char *path);

/* Drop every entry but the playing one. */
void player_clear_queue(void);

/* Replace the playlist with this song, and play it. */
bool player_start(const char *path);

void player_next(void);
uint32_t player_time(void);
bool player_is_in_december(void);
uint32_t player_random(void);
void player_yield(void);

#endif
