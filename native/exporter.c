/* The kernel, and the calls of segue_export.h. Python is built from this; firmware needs only segue.c. */
#include "segue.c"

/* For a library whose one file is mapped: whatever lies beyond it is missing. */
static int32_t read_nothing(void *context, int file, uint32_t offset, void *data, uint32_t size) {
    (void)context, (void)file, (void)offset, (void)data, (void)size;
    return 0;
}

static void map_alone(segue_library *library, int file, const void *data, uint32_t size) {
    reset_library(library, read_nothing, NULL);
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

segue_reaction segue_history_judge_next(uint32_t *last_played, uint32_t song, uint32_t duration_ms,
                                        uint32_t played_ms, segue_ending ending) {
    return judge_next(last_played, song, duration_ms, played_ms, ending);
}
