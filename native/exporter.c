/* The kernel, and the calls of segue_export.h. Python is built from this; firmware needs only segue.c. */
#include "segue.c"

#include "shuffle.c"

/* For a library whose one file is mapped: whatever lies beyond it is missing. */
static int32_t read_nothing(void *context, int file, uint32_t offset, void *data, uint32_t size) {
    (void)context, (void)file, (void)offset, (void)data, (void)size;
    return 0;
}

static void map_alone(segue_library *library, int file, const void *data, uint32_t size) {
    reset_library(library, sizeof *library, read_nothing, NULL);
    segue_library_map(library, file, data, size);
}

int segue_header_live(int file, const void *data, uint32_t size) {
    segue_library library;
    file_header header;
    map_alone(&library, file, data, size);
    return read_live_header(&library, file, file == SEGUE_FILE_HEAD ? HEAD_MAGIC : HISTORY_MAGIC, &header);
}

int segue_draft_open(segue_library *library, const void *songs, uint32_t size) {
    file_header header;
    map_alone(library, SEGUE_FILE_SONGS, songs, size);
    TRY(read_header(library, SEGUE_FILE_SONGS, 0, SONGS_MAGIC, &header));
    return adopt_songs(library, &header, 0);
}

/* Return the least distance from a mood that takes in so many tenths of the songs. With none, any distance will do. */
static uint32_t distance_for(const uint32_t *songs_at, uint32_t total, uint32_t tenths) {
    uint32_t within = 0, distance;
    for (distance = 0; distance < BYTE_VALUES - 1; distance++) {
        within += songs_at[distance];
        if (total && within * 10 >= total * tenths) break;
    }
    return distance;
}

/* Return the limits for keep_to_mood: they take in two fifths, and a tenth, of the exported songs that may play. */
static int measure_mood(segue_library *library, const song_filter *filter, const uint8_t *marks, segue_mood mood) {
    uint32_t *songs_at = borrow_buffer(library), song, total = 0;
    memset(songs_at, 0, BYTE_VALUES * sizeof *songs_at);
    for (song = 0; song < library->exported; song++) {
        song_profile profile;
        TRY(segue_song_profile(library, song, &profile));
        if (is_left_out(filter, marks ? marks[song] : 0, profile.bytes)) continue;
        songs_at[distance_from_mood(mood, profile.bytes)]++;
        total++;
    }
    return (int)(distance_for(songs_at, total, 4) | distance_for(songs_at, total, 1) << 8);
}

uint32_t segue_draft_moods(segue_library *library) {
    const song_filter none = {0}; /* and a draft is in memory, so no read fails */
    uint32_t calm = (uint32_t)measure_mood(library, &none, NULL, SEGUE_CALM);
    return calm | (uint32_t)measure_mood(library, &none, NULL, SEGUE_LIVELY) << 16;
}

int segue_radio_fit_mood(segue_radio *radio, segue_mood mood) {
    int limits;
    TRY(segue_radio_mood(radio, SEGUE_ANY_MOOD));
    if (mood == SEGUE_ANY_MOOD) return SEGUE_OK;
    TRY(limits = measure_mood(radio->library, &radio->filter, radio->settings.marks, mood));
    return keep_to_mood(radio, mood, (uint32_t)limits);
}

int segue_radio_allows(segue_radio *radio, uint32_t song) {
    song_profile profile;
    TRY(segue_song_profile(radio->library, song, &profile));
    return !is_left_out(&radio->filter, marks_of(radio, song) | SEGUE_MARK_STANDS_IN, profile.bytes);
}

int segue_radio_mark_out(segue_radio *radio, uint32_t kinds) {
    uint32_t song;
    if (!radio->settings.marks) return SEGUE_ERR_ARGUMENT;
    for (song = 0; song < radio->library->songs; song++) {
        segue_opinion opinion = {0};
        song_profile profile;
        TRY(segue_song_profile(radio->library, song, &profile));
        if (remembers(radio)) TRY(segue_history_opinion(radio->library, song, &opinion));
        if (stays_out(radio, song, profile.bytes) || segue_profile_kinds(profile.bytes) & kinds ||
            opinion.verdict == SEGUE_BANNED)
            radio->settings.marks[song] |= SEGUE_MARK_OUT;
    }
    return SEGUE_OK;
}

/* Find a song's name record, if it is whole in a mapping and fits a segue_named. Returns its size, or else 0. */
static uint32_t find_mapped_names(const segue_library *library, uint32_t song, const uint8_t **record) {
    int file = in_slot(library, SEGUE_FILE_SONGS);
    const uint8_t *span = mapped(library, file, library->name_offsets_at + song * 4, 8);
    uint32_t size = span && song < library->exported ? word_at(span + 4) - word_at(span) : 0;
    *record = is_names_size(size) && size <= UINT8_MAX ? mapped(library, file, word_at(span), size) : NULL;
    return *record ? size : 0;
}

/* A song's hub term tells how far off its ten nearest are. A bound guessed from that spares the search most of its
 * hits. If the guess proves too tight, the search is done again without it. */
int segue_song_nearest_quickly(segue_library *library, uint32_t song, segue_match *matches, uint32_t count, int exact,
                               uint32_t widest) {
    enum { MOST_GUESSED_FOR = 12 };
    heap best = {matches, count};
    if (!exact && count && count <= MOST_GUESSED_FOR && has_far_cells(library)) {
        uint32_t hub, spread;
        TRY(segue_song_profile(library, song, library->query));
        hub = hub_of((const uint8_t *)library->query);
        spread = widest - least(2 * hub, widest);
        sweep_near(library, (const int8_t *)library->query, 0);
        if (keep_best(library, best, song, hub + spread + spread / 3) == (int)count) {
            sort_into_matches(best);
            return (int)count;
        }
    }
    return segue_song_nearest(library, song, matches, count, exact);
}

int segue_song_nearest_named(segue_library *library, uint32_t song, segue_match *matches, uint32_t count, int exact,
                             uint32_t widest, segue_named *named) {
    int found = segue_song_nearest_quickly(library, song, matches, count, exact, widest), i;
    const uint8_t *record;
    for (i = 0; i < found; i++) /* so that the reads from memory overlap */
        if (find_mapped_names(library, matches[i].song, &record)) PREFETCH(record);
    for (i = 0; i < found; i++) {
        named[i].spread = (double)matches[i].distance / (library->scale ? library->scale : 1);
        named[i].song = matches[i].song;
        named[i].size = (uint8_t)find_mapped_names(library, matches[i].song, &record);
        if (record) memcpy(named[i].record, record, named[i].size);
    }
    return found;
}

void segue_library_has_traits(segue_library *library) { library->has_traits = 1; }

uint32_t segue_trait_byte(segue_trait trait, uint32_t value) { return trait_byte(trait, value); }

uint32_t segue_path_key(const char *path) { return path_key(path); }

int segue_history_open_alone(segue_library *library, const void *history, uint32_t size) {
    file_header header;
    map_alone(library, SEGUE_FILE_HISTORY, history, size);
    TRY(read_live_header(library, SEGUE_FILE_HISTORY, HISTORY_MAGIC, &header));
    if (header.of.history.songs > SEGUE_MAX_SONGS) return SEGUE_ERR_DAMAGED;
    library->generation = header.of.history.generation;
    library->exported = header.of.history.songs;
    library->songs = library->exported + SEGUE_MAX_ADDED;
    return segue_history_open(library, NULL, NULL);
}

segue_history_state segue_history_describe(const segue_library *library) {
    segue_history_state state;
    state.events = library->events;
    state.count = library->history.count;
    state.in_table = library->history.in_table;
    state.table_at = table_at(library, library->history.table);
    state.orphans = library->history.orphans;
    state.tick = library->history.tick;
    return state;
}

void segue_history_replay(uint32_t *entries, uint32_t songs, const segue_event *events, uint32_t count) {
    apply_events(entries, 0, songs, events, count);
}

int segue_history_known(segue_library *library, uint32_t *songs) {
    uint32_t song, found = 0;
    for (song = 0; song < library->songs; song++) {
        segue_opinion opinion;
        TRY(segue_history_opinion(library, song, &opinion));
        if (opinion.age >= 0 || opinion.verdict || opinion.last_score) songs[found++] = song;
    }
    return (int)found;
}

void segue_library_fine_time(segue_library *library, uint32_t time, uint32_t microseconds) {
    segue_library_time(library, time);
    library->history.told_microseconds = microseconds % 1000000;
}

segue_reaction segue_history_judge_next(uint32_t *last_played, uint32_t song, uint32_t duration_ms,
                                        uint32_t played_ms, segue_ending ending) {
    return judge_next(last_played, song, duration_ms, played_ms, ending);
}
