/* ---- Hearings: from Rockbox's events to how each song ended. ----
 *
 * Rockbox sends the same event however a song ends, and only what follows tells why. Its flag for a change that came
 * by itself stays set until a button is pressed, and Stop does not clear it. Its event for a manual skip is sent for
 * Previous too, and not at all on small players. So this goes by the playlist: Next moves it on between the end of
 * one song and the beginning of the other. Previous moves it back, and a new playlist or a jump within one has
 * already moved it when the song ends.
 */

#ifndef STATION_HEARINGS
#define STATION_HEARINGS 64 /* songs that can end while the disk sleeps: about four hours */
#endif

typedef enum { HEARING_PLAYS, HEARING_ENDED /* but why is not yet known */, HEARING_OVER } hearing_stage;

/* One song, from its beginning to its end. */
typedef struct {
    char path[PATH_BYTES];
    uint32_t resumed_ms, reached_ms, length_ms, time;
    playlist_place place; /* when it ended */
    hearing_stage stage;
    int ending;    /* once it is over */
    bool told;     /* the radio knows that it began */
    uint32_t song; /* from then on: its number, or SEGUE_NO_SONG */
    bool is_talk;  /* and whether it is spoken, when the radio plays nothing spoken */
} hearing;

/* A ring. Events add to it, and the station's thread takes from it. Rockbox's threads are not preempted. */
static struct {
    hearing ring[STATION_HEARINGS];
    uint32_t first, count;
} hearings;

static hearing *hearing_at(uint32_t nth) { return &hearings.ring[(hearings.first + nth) % STATION_HEARINGS]; }

/* The latest hearing if it is at this stage, else NULL. */
static hearing *latest_hearing(hearing_stage stage) {
    hearing *latest = hearings.count ? hearing_at(hearings.count - 1) : NULL;
    return latest && latest->stage == stage ? latest : NULL;
}

static void drop_first_hearing(void) {
    hearings.first++;
    hearings.count--;
}

static void close_hearing(hearing *heard, int ending) {
    if (!heard) return;
    heard->ending = ending;
    heard->stage = HEARING_OVER;
}

static bool is_step_forward(playlist_place from, playlist_place to) {
    bool wrapped_back = from.number == 1 && to.number == to.length && to.length > 2; /* Previous, with Repeat on */
    bool dropped_queued_entry = to.number == from.number && to.length < from.length;
    return (to.number > from.number && !wrapped_back) || dropped_queued_entry;
}

static int ending_before(const hearing *heard, const track_report *next) {
    /* Rockbox's length for a VBR file can be far out, so an end by itself counts from half way. Before that the
     * file is damaged, which says nothing of the song. */
    if (next->by_itself) return heard->reached_ms >= heard->length_ms / 2 ? SEGUE_FINISHED : SEGUE_STOPPED;
    return is_step_forward(heard->place, next->place) ? SEGUE_SKIPPED : SEGUE_STOPPED;
}

void station_song_began(const track_report *report) {
    hearing *heard = latest_hearing(HEARING_PLAYS);
    if (heard && same_text(heard->path, report->path)) return; /* it is announced again once it is buffered */
    close_hearing(heard, SEGUE_UNPLAYABLE);
    heard = latest_hearing(HEARING_ENDED);
    if (heard) close_hearing(heard, ending_before(heard, report));
    if (hearings.count == STATION_HEARINGS) return; /* Rockbox's log still has it */
    heard = hearing_at(hearings.count++);
    memset(heard, 0, sizeof *heard);
    append_text(heard->path, report->path);
    heard->resumed_ms = report->elapsed_ms;
}

void station_song_rewound(const track_report *report) {
    hearing *heard = latest_hearing(HEARING_PLAYS);
    if (!heard) return;
    if (report->elapsed_ms > heard->reached_ms) heard->reached_ms = report->elapsed_ms;
}

void station_song_ended(const track_report *report) {
    hearing *heard = latest_hearing(HEARING_PLAYS);
    if (!heard) return;
    station_song_rewound(report);
    heard->length_ms = report->length_ms;
    heard->time = report->time;
    heard->place = report->place;
    heard->stage = HEARING_ENDED;
}

/* Playback starts only after it has stopped. */
void station_playback_began(void) {
    close_hearing(latest_hearing(HEARING_PLAYS), SEGUE_UNPLAYABLE);
    close_hearing(latest_hearing(HEARING_ENDED), SEGUE_STOPPED);
}
