/* ---- The history: a log of recent events, over a table with one entry for each song. ----
 *
 * Each record of the log has a sector of its own, so a torn write loses only that record. When 96 are saved the log
 * is compacted: the oldest 64 are applied to the idle copy of the table, whose header is written last.
 */

enum { COMPACT_WHEN = 96, COMPACT_EVENTS = 64 };

/* A record as it lies in the log, but for byte order. */
typedef struct {
    uint32_t number; /* of the event, counted from the history's first */
    segue_event event;
    uint32_t crc;
} log_record;

STATIC_ASSERT(a_record_has_no_padding, sizeof(log_record) == 20);
STATIC_ASSERT(the_window_is_a_sector, SEGUE_WINDOW_ENTRIES * 4 == SEGUE_SECTOR_BYTES);

#define NO_WINDOW UINT32_MAX
enum { MAX_SECTORS_READ_THROUGH = 8 };

static uint32_t song_of(const segue_event *event) { return event->what & SEGUE_NO_SONG; }
static segue_reaction reaction_of(const segue_event *event) { return (int)(event->what >> SEGUE_REACTION_SHIFT); }

/* ---- What an ending amounts to ---- */

enum { EARLY_SKIP_MS = 30000 };

segue_reaction segue_history_judge(uint32_t duration_ms, uint32_t played_ms, segue_ending ending, int again) {
    if (ending < SEGUE_FINISHED || ending > SEGUE_UNPLAYABLE) return SEGUE_ERR_ARGUMENT;
    if (ending == SEGUE_UNPLAYABLE) return SEGUE_NOTHING;
    if (ending == SEGUE_FINISHED || played_ms >= duration_ms - duration_ms / 8)
        return again ? SEGUE_REPLAYED : SEGUE_PLAYED;
    if (ending == SEGUE_STOPPED || again) return SEGUE_HEARD;
    return played_ms < least(EARLY_SKIP_MS, duration_ms / 2) ? SEGUE_EARLY_SKIP : SEGUE_LATE_SKIP;
}

/* Judge the next of a row of plays. A song comes `again` when it follows a whole play of itself. */
static segue_reaction judge_next(uint32_t *last_played, uint32_t song, uint32_t duration_ms, uint32_t played_ms,
                                 segue_ending ending) {
    segue_reaction reaction = segue_history_judge(duration_ms, played_ms, ending, song == *last_played);
    TRY(reaction);
    *last_played = reaction == SEGUE_PLAYED || reaction == SEGUE_REPLAYED ? song : SEGUE_NO_SONG;
    return reaction;
}

/* ---- The clock ---- */

enum {
    HALF_LIFE_TICKS = 512, /* 24 days */
    MAX_TICK_LEAP = 8192   /* a clock that is set wrong ages the history by about a year at most */
};

void segue_library_time(segue_library *library, uint32_t time) {
    segue_history *history = &library->history;
    uint32_t before = history->time / SEGUE_TICK_SECONDS, now = time / SEGUE_TICK_SECONDS;
    /* A small step back (old plays from a log, another time zone) is not counted twice when it is made up. */
    int is_small_step_back = now < before && before - now <= MAX_TICK_LEAP;
    if (before && now > before) history->tick += least(now - before, MAX_TICK_LEAP);
    if (time && !is_small_step_back) history->time = time;
    history->told_time = time;
}

/* ---- A song's entry: the tick of its last play (0 for never), its signed score at that tick, and its verdict ---- */

enum { TICK_MASK = 0xFFFFF, SCORE_SHIFT = 20, VERDICT_SHIFT = 28, MAX_SCORE = 100 };

static uint32_t tick_of(uint32_t entry) { return entry & TICK_MASK; }
static segue_reaction verdict_of(uint32_t entry) { return (segue_reaction)(entry >> VERDICT_SHIFT); }
static uint32_t ticks_between(uint32_t then, uint32_t now) { return (now - then) & TICK_MASK; }

/* The score as it has faded by `now`, rounded towards 0. */
static int32_t score_of(uint32_t entry, uint32_t now) {
    uint32_t halvings = least(ticks_between(tick_of(entry), now) / HALF_LIFE_TICKS, 8);
    uint32_t byte = entry >> SCORE_SHIFT & 0xFF;
    return byte < 128 ? (int32_t)(byte >> halvings) : -(int32_t)((256 - byte) >> halvings);
}

static uint32_t apply_event(uint32_t entry, const segue_event *event) {
    static const int8_t scores[SEGUE_REPLAYED + 1] = {
        [SEGUE_EARLY_SKIP] = SEGUE_SCORE_EARLY_SKIP,
        [SEGUE_LATE_SKIP] = SEGUE_SCORE_LATE_SKIP,
        [SEGUE_PLAYED] = SEGUE_SCORE_PLAYED,
        [SEGUE_REPLAYED] = SEGUE_SCORE_REPLAYED,
    };
    const uint32_t play_bits = (1u << VERDICT_SHIFT) - 1;
    segue_reaction reaction = reaction_of(event);
    int32_t score;
    if (reaction == SEGUE_NOTHING) return entry;
    if (reaction >= SEGUE_FORGOTTEN) return 0;
    if (reaction == SEGUE_LOVED || reaction == SEGUE_BANNED)
        return (entry & play_bits) | (uint32_t)reaction << VERDICT_SHIFT;
    score = clamp(score_of(entry, event->tick) + scores[reaction], MAX_SCORE);
    return (entry & ~play_bits) | ((uint32_t)score & 0xFF) << SCORE_SHIFT | (event->tick & TICK_MASK);
}

uint32_t segue_history_settle(const segue_library *library, uint32_t song, uint32_t entry) {
    const segue_event *event = library->events, *end = event + library->history.count;
    for (; event != end; event++)
        if (song_of(event) == song || song_of(event) == SEGUE_NO_SONG) entry = apply_event(entry, event);
    return entry;
}

/* ---- Reading ---- */

static int history_file(const segue_library *library) { return in_slot(library, SEGUE_FILE_HISTORY); }

static uint32_t table_at(const segue_library *library, uint32_t table) {
    return SEGUE_TABLES_AT + table * library->history.table_bytes;
}

static uint32_t record_at(uint32_t number) { return SEGUE_LOG_AT + number % SEGUE_LOG_EVENTS * SEGUE_SECTOR_BYTES; }

/* Bring a sector of the live table into the library's window. */
static int move_window(segue_library *library, uint32_t sector) {
    uint32_t offset = table_at(library, library->history.table) + sector * SEGUE_SECTOR_BYTES;
    library->history.window = NO_WINDOW;
    TRY(read_bytes(library, history_file(library), offset, library->window, sizeof library->window));
    library->history.window = sector;
    return SEGUE_OK;
}

int segue_history_opinion(segue_library *library, uint32_t song, segue_opinion *opinion) {
    uint32_t sector = song / SEGUE_WINDOW_ENTRIES, entry;
    if (!library->history.is_open) return SEGUE_ERR_ARGUMENT;
    if (song >= library->songs) return SEGUE_ERR_NO_SONG;
    while (library->history.window != sector) {
        uint32_t next = library->history.window + 1; /* a search goes forward, so read on rather than seek */
        TRY(move_window(library, sector - next < MAX_SECTORS_READ_THROUGH ? next : sector));
    }
    entry = segue_history_settle(library, song, swapped(library->window[song % SEGUE_WINDOW_ENTRIES]));
    opinion->score = score_of(entry, library->history.tick);
    opinion->last_score = score_of(entry, tick_of(entry));
    opinion->verdict = verdict_of(entry);
    opinion->age = tick_of(entry) ? (int32_t)ticks_between(tick_of(entry), library->history.tick) : -1;
    return SEGUE_OK;
}

/* Read the live header, and check that the file belongs to this export and is not cut off. */
static int open_table(segue_library *library) {
    segue_history *history = &library->history;
    uint32_t entries_bytes = (library->exported + SEGUE_MAX_ADDED) * 4;
    file_header header;
    uint8_t last_byte;
    int table;
    TRY(table = read_live_header(library, history_file(library), HISTORY_MAGIC, &header));
    if (header.of.history.generation != library->generation || header.of.history.songs != library->exported)
        return SEGUE_ERR_DAMAGED;
    history->version = header.version;
    history->in_table = header.sequence;
    history->orphans = header.of.history.orphans;
    history->tick = header.of.history.tick;
    history->time = header.of.history.time;
    history->table = (uint32_t)table;
    history->table_bytes = (entries_bytes + SEGUE_TABLE_PIECE_BYTES - 1) & ~(SEGUE_TABLE_PIECE_BYTES - 1u);
    history->window = NO_WINDOW;
    return read_bytes(library, history_file(library), table_at(library, 2) - 1, &last_byte, 1);
}

/* Read the events that follow the table's. A record that is torn, or left from an earlier round, counts as nothing. */
static int read_log(segue_library *library) {
    segue_history *history = &library->history;
    uint32_t first = history->in_table + 1, i;
    int file = history_file(library);
    memset(library->events, 0, sizeof library->events);
    for (i = 0; i < SEGUE_LOG_EVENTS; i++) {
        log_record record;
        TRY(read_bytes(library, file, record_at(first + i), &record, sizeof record));
        if (swapped(record.number) != first + i || !unseal(&record, sizeof record)) continue;
        library->events[i] = record.event;
        segue_library_time(library, record.event.time);
        history->tick = record.event.tick;
        history->count = history->saved = i + 1;
    }
    history->told_time = 0;
    return SEGUE_OK;
}

int segue_history_open(segue_library *library, segue_write write, segue_sync sync) {
    memset(&library->history, 0, sizeof library->history);
    TRY(open_table(library));
    TRY(read_log(library));
    library->write = sync ? write : NULL;
    library->sync = sync;
    library->history.is_open = 1;
    return SEGUE_OK;
}

/* ---- Changes, in memory ---- */

static int is_reaction(segue_reaction reaction) { return reaction >= SEGUE_NOTHING && reaction <= SEGUE_FORGOTTEN; }

int segue_history_add(segue_library *library, uint32_t song, segue_reaction reaction) {
    segue_history *history = &library->history;
    segue_event *event = library->events + history->count;
    int forgets_all = song == SEGUE_NO_SONG && reaction == SEGUE_FORGOTTEN, is_play = reaction < SEGUE_LOVED;
    if (!history->is_open || !is_reaction(reaction)) return SEGUE_ERR_ARGUMENT;
    if (song >= library->songs && !forgets_all) return SEGUE_ERR_NO_SONG;
    history->write_failed = 0;
    if (reaction == SEGUE_NOTHING) return SEGUE_OK;
    if (history->count == SEGUE_LOG_EVENTS) return SEGUE_ERR_FULL;
    if (is_play && !history->told_time) history->tick++; /* with no clock, each play counts as a tick */
    event->what = song | (uint32_t)reaction << SEGUE_REACTION_SHIFT;
    event->tick = history->tick;
    event->time = history->told_time;
    history->count++;
    return SEGUE_OK;
}

int segue_history_undo(segue_library *library) {
    segue_history *history = &library->history;
    uint32_t i = history->count;
    while (i--) {
        if (reaction_of(&library->events[i]) == SEGUE_NOTHING) continue;
        library->events[i].what = 0;
        history->saved = least(history->saved, i); /* so that its record is written again */
        history->copied = 0;                       /* a compaction under way may have applied it */
        history->write_failed = 0;
        return SEGUE_OK;
    }
    return SEGUE_ERR_EMPTY;
}

/* ---- Saving ---- */

static int write_bytes(segue_library *library, uint32_t offset, const void *data, uint32_t size) {
    const uint8_t *from = (const uint8_t *)data;
    while (size) {
        int32_t moved = library->write(library->context, history_file(library), offset, from, size);
        if (moved <= 0 || (uint32_t)moved > size) return SEGUE_ERR_WRITE;
        from += moved;
        offset += (uint32_t)moved;
        size -= (uint32_t)moved;
    }
    return SEGUE_OK;
}

enum { DO_NOT_WAIT, WAIT };

static int sync_history(segue_library *library, int wait) {
    return library->sync(library->context, history_file(library), wait) ? SEGUE_ERR_WRITE : SEGUE_OK;
}

static int save_event(segue_library *library) {
    uint32_t number = library->history.in_table + 1 + library->history.saved;
    log_record record;
    record.number = number;
    record.event = library->events[library->history.saved];
    seal(&record, sizeof record);
    TRY(write_bytes(library, record_at(number), &record, sizeof record));
    TRY(sync_history(library, DO_NOT_WAIT));
    library->history.saved++;
    return SEGUE_OK;
}

/* Copy the next piece of the table to its idle copy, with the oldest events applied. */
static int compact_piece(segue_library *library) {
    const uint32_t size = SEGUE_TABLE_PIECE_BYTES;
    segue_history *history = &library->history;
    uint32_t *entries = borrow_buffer(library), first_song = history->copied / 4;
    const segue_event *event;
    TRY(read_words(library, history_file(library), table_at(library, history->table) + history->copied, entries, size));
    for (event = library->events; event != library->events + COMPACT_EVENTS; event++) {
        uint32_t at = song_of(event) - first_song; /* huge for a song before this piece */
        if (song_of(event) == SEGUE_NO_SONG) memset(entries, 0, size);
        else if (at < size / 4) entries[at] = apply_event(entries[at], event);
    }
    swap_words(entries, size);
    TRY(write_bytes(library, table_at(library, !history->table) + history->copied, entries, size));
    history->copied_crc = checksum(history->copied ? history->copied_crc : 0, entries, size);
    history->copied += size;
    return SEGUE_OK;
}

/* End a compaction: write the idle table's header, which makes it the live one. */
static int commit_table(segue_library *library) {
    segue_history *history = &library->history;
    file_header header;
    memset(&header, 0, sizeof header);
    header.magic = HISTORY_MAGIC;
    header.version = history->version;
    header.sequence = history->in_table + COMPACT_EVENTS;
    header.of.history.generation = library->generation;
    header.of.history.songs = library->exported;
    header.of.history.orphans = history->orphans;
    header.of.history.tick = history->tick;
    header.of.history.time = history->time;
    header.of.history.table_crc = history->copied_crc;
    seal(&header, sizeof header);
    TRY(sync_history(library, WAIT)); /* else a cache could put the header down before its table */
    TRY(write_bytes(library, history->table ? 0 : SEGUE_HEADER_STRIDE, &header, sizeof header));
    TRY(sync_history(library, WAIT)); /* or a new record over one that is still needed */
    history->table = !history->table;
    history->in_table += COMPACT_EVENTS;
    history->count -= COMPACT_EVENTS;
    history->saved = history->count;
    history->copied = 0;
    history->window = NO_WINDOW;
    memmove(library->events, library->events + COMPACT_EVENTS, history->count * sizeof *library->events);
    return SEGUE_OK;
}

int segue_history_step(segue_library *library) {
    segue_history *history = &library->history;
    int status;
    if (!history->is_open || !library->write || library->asleep) return 0;
    if (history->write_failed && library->error) return 0; /* so that a locked card is not hammered */
    if (history->saved < history->count) status = save_event(library);
    else if (history->count < COMPACT_WHEN) return 0;
    else if (history->copied < history->table_bytes) status = compact_piece(library);
    else status = commit_table(library);
    if (status == SEGUE_OK) return 1;
    library->error = status;
    history->write_failed = 1;
    return 0;
}
