/* Segue's radio for Rockbox: a plugin that stays resident. This file holds every call to Rockbox, and includes the
 * rest, so it builds as a plugin of one file. docs/rockbox.md is its manual.
 *
 * SPDX-License-Identifier: MIT
 */
#include "plugin.h"

#ifndef HAVE_DISK_STORAGE
#define STATION_HEARINGS 8 /* flash does not sleep, so none waits long */
#endif
#ifdef SIMULATOR
#define SEGUE_PLAIN
#endif
#define STATION_FOLDER ROCKBOX_DIR "/segue"

#include "../segue.c"

#include "station.c"

#ifdef HAVE_DISK_STORAGE
#define ALWAYS_AWAKE false
#else
#define ALWAYS_AWAKE true
#endif

/* Messages to our thread, which does all of the station's work. */
enum { DO_WORK = 1, DO_WORK_AWAKE, DO_COMMAND, DO_COMMAND_KEEPING_QUEUE, DO_PLAY, DO_SUSPEND, DO_QUIT };

static struct event_queue messages SHAREDBSS_ATTR;
static struct queue_sender_list senders SHAREDBSS_ATTR;
static unsigned int worker;
static long worker_stack[(DEFAULT_STACK_SIZE + 0x1000) / sizeof(long)]; /* as Rockbox's audio thread has */

/* ---- What the station asks of the player. ---- */

int player_open(const char *path, player_access access) {
    if (access != PLAYER_CREATE) return rb->open(path, access == PLAYER_READ ? O_RDONLY : O_RDWR);
    rb->mkdir(STATION_FOLDER);
    return rb->open(path, O_WRONLY | O_CREAT, 0666);
}

int32_t player_read(int file, uint32_t offset, void *data, uint32_t size) {
    return rb->lseek(file, (off_t)offset, SEEK_SET) < 0 ? -1 : (int32_t)rb->read(file, data, size);
}

int32_t player_write(int file, uint32_t offset, const void *data, uint32_t size) {
    return rb->lseek(file, (off_t)offset, SEEK_SET) < 0 ? -1 : (int32_t)rb->write(file, data, size);
}

int player_close(int file) { return rb->close(file); }

bool player_enter_folder(char *folder, int nth) {
    DIR *listing = rb->opendir(folder[0] ? folder : "/");
    struct dirent *entry;
    bool entered = false;
    if (!listing) return false;
    while (!entered && (entry = rb->readdir(listing))) {
        bool is_folder = entry->d_name[0] != '.' && rb->dir_get_info(listing, entry).attribute & ATTR_DIRECTORY;
        bool fits = rb->strlen(folder) + 1 + rb->strlen(entry->d_name) < PATH_BYTES;
        if (is_folder && fits && !nth--) entered = append_text(folder, "/") && append_text(folder, entry->d_name);
    }
    rb->closedir(listing);
    return entered;
}

bool player_can_play(const char *path) {
    return (rb->filetype_get_attr(path) & FILE_ATTR_MASK) == FILE_ATTR_AUDIO && rb->file_exists(path);
}

bool player_is_playing(void) { return rb->audio_status() & AUDIO_STATUS_PLAY; }

playlist_place player_place(void) { return (playlist_place){rb->playlist_get_display_index(), rb->playlist_amount()}; }

bool player_last_entry_failed(void) {
    struct playlist_track_info last;
    int length = rb->playlist_amount();
    return length > 0 &&
           rb->playlist_get_track_info(NULL, (rb->playlist_get_first_index(NULL) + length - 1) % length, &last) == 0 &&
           last.attr & PLAYLIST_ATTR_SKIPPED;
}

void player_clear_queue(void) {
    struct playlist_track_info playing;
    if (rb->playlist_remove_all_tracks(NULL) < 0 || rb->playlist_get_track_info(NULL, 0, &playing) < 0) return;
    rb->playlist_get_current()->last_insert_pos = -1; /* or the listener's Add would go before the playing song */
    /* Rockbox will drop the playing entry when it ends, so Previous needs another. */
    rb->playlist_insert_track(NULL, playing.filename, PLAYLIST_PREPEND, false, false);
}

bool player_queue(const char *path) {
    const struct playlist_info *playlist = rb->playlist_get_current();
    if (playlist->amount >= playlist->max_playlist_size) {
        if (playlist->flags & PLAYLIST_FLAG_MODIFIED) return false; /* the listener has edited it, and not saved it */
        player_clear_queue();
    }
    DEBUGF("segue: queued %s\n", path);
    /* After PLAYLIST_INSERT_LAST, the listener's Add would go behind our song. After a number it does not. */
    return rb->playlist_insert_track(NULL, path, playlist->first_index > 0 ? PLAYLIST_INSERT_LAST : playlist->amount,
                                     false, true) >= 0;
}

bool player_start(const char *path) {
    rb->audio_stop();
    if (rb->playlist_create(NULL, NULL) < 0 || !player_queue(path)) return false;
    rb->playlist_start(0, 0, 0);
    return true;
}

void player_next(void) { rb->audio_next(); }

/* The same clock as playback.log's, by which a sync knows the plays that both have seen. */
uint32_t player_time(void) {
#if CONFIG_RTC
    return (uint32_t)rb->mktime(rb->get_time());
#else
    return 0;
#endif
}

bool player_is_in_december(void) { return rb->get_time()->tm_mon == 11; }

uint32_t player_random(void) {
    uint32_t random = (uint32_t)*rb->current_tick + player_time();
    DEBUGF("segue: random %lu\n", (unsigned long)random);
    return random;
}

void player_yield(void) { rb->yield(); }

/* ---- Events. The simulator prints them, which is how the tests' recordings are made. ---- */

static void report_track(const char *what, void (*note)(const track_report *), const struct mp3entry *track,
                         uint32_t elapsed_ms, bool by_itself) {
    track_report report = {track->path, elapsed_ms, track->length, by_itself, player_place(), player_time()};
    (void)what;
    DEBUGF("segue: %s %lu %lu %d %d %d %lu %s\n", what, (unsigned long)elapsed_ms, track->length, by_itself,
           report.place.number, report.place.length, (unsigned long)report.time, track->path);
    note(&report);
}

static void on_playback_event(unsigned short id, void *data) {
    const struct track_event *event = data;
    if (id == PLAYBACK_EVENT_START_PLAYBACK) {
        DEBUGF("segue: playback\n");
        station_playback_began();
    } else if (id == PLAYBACK_EVENT_TRACK_CHANGE) {
        report_track("began", station_song_began, event->id3, event->id3->elapsed, event->flags & TEF_AUTO_SKIP);
        rb->queue_post(&messages, DO_WORK, 0);
    } else if (event->flags & TEF_REWIND) {
        report_track("rewound", station_song_rewound, event->id3, event->id3->elapsed, false);
    } else {
        report_track("ended", station_song_ended, event->id3, event->id3->elapsed, event->flags & TEF_AUTO_SKIP);
    }
}

/* Rockbox sends this before it lets the disk sleep, and before it switches off. It waits for the work to be done. */
static void on_disk_event(unsigned short id, void *data) {
    (void)id;
    (void)data;
    if (rb->thread_self() != worker) rb->queue_send(&messages, DO_WORK_AWAKE, 0);
}

static const unsigned short playback_events[] = {PLAYBACK_EVENT_START_PLAYBACK, PLAYBACK_EVENT_TRACK_CHANGE,
                                                 PLAYBACK_EVENT_TRACK_FINISH};

/* ---- Our thread. ---- */

static void let_go_for_usb(const struct queue_event *request) {
    long limit = *rb->current_tick + 2 * HZ;
    while (player_is_playing() && TIME_BEFORE(*rb->current_tick, limit)) rb->sleep(HZ / 20); /* it fades out first */
    station_let_go();
#if PLUGIN_API_VERSION > 277
    rb->usb_acknowledge(SYS_USB_CONNECTED_ACK, request->data);
#else
    (void)request;
    rb->usb_acknowledge(SYS_USB_CONNECTED_ACK);
#endif
}

/* Since 4.0, Rockbox keeps a plugin that starts at boot from going to the playing screen, if that is where it was
 * switched off. Only the start screen Previous Screen, which is 0, has another use for that fact. */
static void forget_last_screen(void) {
    struct system_status *status = rb->global_status;
    if (rb->global_settings->start_in_screen && status->last_screen == GO_TO_WPS) status->last_screen = GO_TO_ROOT;
}

/* Do what a message asks, and return what to tell the listener, or NULL. */
static const char *answer(const struct queue_event *message) {
    switch (message->id) {
    case DO_COMMAND: return station_do((station_command)message->data, false);
    case DO_COMMAND_KEEPING_QUEUE: return station_do((station_command)message->data, true);
    case DO_PLAY: return station_play();
#ifdef HAVE_HOTSWAP
    case SYS_FS_CHANGED: station_let_go(); return NULL;
#endif
    default:
        forget_last_screen();
        station_work(ALWAYS_AWAKE || message->id == DO_WORK_AWAKE);
        return NULL;
    }
}

static void run_worker(void) {
    bool on_usb = false;
    for (;;) {
        struct queue_event message;
        const char *reply = NULL;
        rb->queue_wait_w_tmo(&messages, &message, HZ); /* no event tells that the listener has edited the playlist */
        if (message.id == SYS_USB_CONNECTED) {
            let_go_for_usb(&message);
            on_usb = true;
        } else if (message.id == SYS_USB_DISCONNECTED) {
            on_usb = false;
        } else if (message.id == DO_SUSPEND || message.id == DO_QUIT) {
            if (message.id == DO_SUSPEND) station_suspend();
            else station_let_go();
            rb->queue_reply(&messages, 0);
            return;
        } else if (!on_usb) {
            reply = answer(&message);
        }
        rb->queue_reply(&messages, (intptr_t)reply);
    }
}

static bool start_worker(void) {
    unsigned i;
    station_wake();
    rb->queue_init(&messages, true);
    /* Not in the background, where buffering would hold back the song that a second Next needs. */
    worker = rb->create_thread(run_worker, worker_stack, sizeof worker_stack, 0,
                               "segue" IF_PRIO(, PRIORITY_USER_INTERFACE) IF_COP(, CPU));
    if (!worker) {
        rb->queue_delete(&messages);
        return false;
    }
    rb->queue_enable_queue_send(&messages, &senders, worker);
    if (player_is_playing()) report_track("began", station_song_began, rb->audio_current_track(), 0, false);
    for (i = 0; i < ARRAYLEN(playback_events); i++) rb->add_event(playback_events[i], on_playback_event);
    rb->add_event(DISK_EVENT_SPINUP, on_disk_event);
    return true;
}

static void stop_worker(long how) {
    unsigned i;
    rb->remove_event(DISK_EVENT_SPINUP, on_disk_event);
    for (i = 0; i < ARRAYLEN(playback_events); i++) rb->remove_event(playback_events[i], on_playback_event);
    rb->queue_send(&messages, how, 0);
    rb->thread_wait(worker);
    rb->queue_delete(&messages);
}

/* ---- The menu. ---- */

static void show_reply(intptr_t reply) {
    const char *text = (const char *)reply;
    if (text) rb->splashf(rb->strlen(text) < 20 ? HZ : 3 * HZ, "%s", text);
}

static int hide_what_cannot_be_done(int action, const struct menu_item_ex *item, struct gui_synclist *list) {
    station_command command = (station_command)(intptr_t)item;
    bool needs_song = command == STATION_FROM_THIS_SONG || command == STATION_LOVE || command == STATION_BAN;
    (void)list;
    if (action != ACTION_REQUEST_MENUITEM) return action;
    if (needs_song && !player_is_playing()) return ACTION_EXIT_MENUITEM;
    return command == STATION_STOP && !station_is_on() ? ACTION_EXIT_MENUITEM : action;
}

/* Show the menu and carry out the choice. Returns it, or below 0 for none. */
static int run_menu(void) {
    MENUITEM_STRINGLIST(menu, "Segue radio", hide_what_cannot_be_done, "From this song", "From anywhere", "Calm",
                        "Lively", "Love this song", "Ban this song", "Stop the radio");
    int choice = rb->do_menu(&menu, NULL, NULL, false);
    bool keep_queue = false;
    if (choice < STATION_FROM_THIS_SONG || choice > STATION_STOP) return choice == MENU_ATTACHED_USB ? choice : -1;
    if (choice <= STATION_LIVELY) {
        /* Rockbox asks only about a playlist that was edited and not saved. */
        bool follows = choice != STATION_FROM_ANYWHERE && player_is_playing();
        keep_queue = !(follows && songs_to_come() <= 0) && !rb->warn_on_pl_erase();
        if (keep_queue && !follows) return -1;
    }
    DEBUGF("segue: menu %d %d\n", choice, keep_queue);
    show_reply(rb->queue_send(&messages, keep_queue ? DO_COMMAND_KEEPING_QUEUE : DO_COMMAND, choice));
    return choice;
}

/* Rockbox calls this when any plugin is started while ours is resident. `again` says that it is ours. */
static int on_plugin_started(bool again) {
    if (again) run_menu();
    if (again && station_is_on()) return PLUGIN_TSR_CONTINUE;
    stop_worker(again ? DO_QUIT : DO_SUSPEND);
    return again ? PLUGIN_TSR_TERMINATE : PLUGIN_TSR_SUSPEND;
}

/* Carry on where playback was switched off, or else with the radio's next song. */
static void resume_playback(void) {
    const struct system_status *status = rb->global_status;
    if (status->resume_index != -1 && rb->playlist_resume() != -1)
        rb->playlist_resume_track(status->resume_index, status->resume_crc32, status->resume_elapsed,
                                  status->resume_offset);
    else show_reply(rb->queue_send(&messages, DO_PLAY, 0));
}

enum plugin_status plugin_start(const void *parameter) {
    bool was_playing = player_is_playing(), after_another_plugin = parameter == rb->plugin_tsr;
    int choice = -1;
    if (!start_worker()) return PLUGIN_ERROR;
    if (!after_another_plugin && station_is_on() && !was_playing) resume_playback(); /* as at boot */
    else if (!after_another_plugin) choice = run_menu();
    if (station_is_on()) rb->plugin_tsr(on_plugin_started);
    else stop_worker(DO_QUIT);
    if (choice == MENU_ATTACHED_USB) return PLUGIN_USB_CONNECTED;
    return !after_another_plugin && player_is_playing() && !was_playing ? PLUGIN_GOTO_WPS : PLUGIN_OK;
}
