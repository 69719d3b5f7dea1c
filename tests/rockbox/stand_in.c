/* The plugin's station on a desktop, with this file in the place of plugin.c.
 *
 *     stand_in DRIVE RANDOM
 *
 * It reads the lines that the plugin prints in Rockbox's simulator, and a few of its own (see `obey`). It answers each
 * with what the station did to the player, and then "done", the count of calls to storage, and the files left open.
 */
#define _DEFAULT_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "../../native/segue.c" /* in one unit, as in plugin.c, so that no name may clash */

#include "../../native/rockbox/station.c"

static const char *drive;
static uint32_t random_value;
static bool is_playing, has_failed_entry;
static playlist_place current_place;
static int storage_calls, open_files;

static const char *on_drive(const char *path) {
    static char whole[4096];
    storage_calls++;
    snprintf(whole, sizeof whole, "%s%s", drive, path);
    return whole;
}

int player_open(const char *path, player_access access) {
    int flags = access == PLAYER_READ ? O_RDONLY : access == PLAYER_UPDATE ? O_RDWR : O_WRONLY | O_CREAT;
    int file = open(on_drive(path), flags, 0666);
    open_files += file >= 0;
    return file;
}

int32_t player_read(int file, uint32_t offset, void *data, uint32_t size) {
    return (int32_t)pread(file, data, size, offset);
}

int32_t player_write(int file, uint32_t offset, const void *data, uint32_t size) {
    return (int32_t)pwrite(file, data, size, offset);
}

int player_close(int file) {
    open_files--;
    return close(file);
}

bool player_enter_folder(char *folder, int nth) {
    DIR *listing = opendir(on_drive(folder));
    const struct dirent *entry;
    while ((entry = readdir(listing)) && (entry->d_name[0] == '.' || entry->d_type != DT_DIR || nth--)) continue;
    if (entry) append_text(folder, "/"), append_text(folder, entry->d_name);
    closedir(listing);
    return nth < 0;
}

bool player_can_play(const char *path) { return !access(on_drive(path), R_OK); }
bool player_is_playing(void) { return is_playing; }
playlist_place player_place(void) { return current_place; }

bool player_last_entry_failed(void) {
    storage_calls++;
    return has_failed_entry;
}

bool player_queue(const char *path) {
    storage_calls++;
    current_place.length++;
    has_failed_entry = false;
    return printf("queued %s\n", path);
}

void player_clear_queue(void) {
    current_place.number = current_place.length = 2;
    puts("cleared");
}

bool player_start(const char *path) { return printf("started %s\n", path); }
void player_next(void) { puts("next"); }
uint32_t player_time(void) { return (uint32_t)time(NULL); }
uint32_t player_random(void) { return random_value; }
bool player_is_in_december(void) { return false; }
void player_yield(void) {}

static void report_track(const char *fields, void (*note)(const track_report *)) {
    track_report report;
    int by_itself, path_at;
    sscanf(fields, "%u %u %d %d %d %u %n", &report.elapsed_ms, &report.length_ms, &by_itself, &report.place.number,
           &report.place.length, &report.time, &path_at);
    report.by_itself = by_itself;
    report.path = fields + path_at;
    current_place = report.place;
    is_playing = note != station_song_ended;
    note(&report);
}

static void obey(const char *word, const char *rest) {
    const char *reply = NULL;
    int first = 0, second = 0;
    sscanf(rest, "%d %d", &first, &second);
    if (!strcmp(word, "began")) report_track(rest, station_song_began);
    else if (!strcmp(word, "ended")) report_track(rest, station_song_ended);
    else if (!strcmp(word, "rewound")) report_track(rest, station_song_rewound);
    else if (!strcmp(word, "playback")) station_playback_began();
    else if (!strcmp(word, "menu")) reply = station_do((station_command)first, second);
    else if (!strcmp(word, "work")) station_work(first);
    else if (!strcmp(word, "play")) reply = station_play();
    else if (!strcmp(word, "usb")) station_let_go();
    else if (!strcmp(word, "suspend")) station_suspend();
    else if (!strcmp(word, "place")) current_place.number = first, current_place.length = second;
    else if (!strcmp(word, "failed")) has_failed_entry = true;
    else abort();
    if (reply) printf("said %s\n", reply);
}

int main(int count, char **arguments) {
    char word[16], rest[1024];
    (void)count;
    drive = arguments[1];
    random_value = (uint32_t)strtoul(arguments[2], NULL, 10);
    station_wake();
    while (scanf("%15s", word) == 1 && fgets(rest, sizeof rest, stdin)) {
        rest[strcspn(rest, "\n")] = '\0';
        storage_calls = 0;
        obey(word, rest);
        printf("done %d %d\n", storage_calls, open_files);
        fflush(stdout);
    }
    return 0;
}
