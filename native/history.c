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

/* From format 2 on, the event's diary entry follows in the same sector. */
typedef struct {
    log_record record;
    diary_entry entry;
} log_sector;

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

/* Ticks follow the time, backwards too, so that a clock that was wrong for a while leaves no trace. */
void segue_library_time(segue_library *library, uint32_t time) {
    segue_history *history = &library->history;
    uint32_t leap = time / SEGUE_TICK_SECONDS - history->time / SEGUE_TICK_SECONDS; /* wraps when it is backwards */
    history->told_time = time;
    if (!time) return;
    if (history->time && leap + SEGUE_MAX_TICK_LEAP <= 2 * SEGUE_MAX_TICK_LEAP) history->tick += leap;
    history->time = time;
}

/* ---- A song's entry: the tick of its last play (0 for never), its signed score at that tick, and its verdict ---- */

static uint32_t tick_of(uint32_t entry) { return entry & SEGUE_TICK_MASK; }
static segue_reaction verdict_of(uint32_t entry) { return (segue_reaction)(entry >> SEGUE_VERDICT_SHIFT); }
static uint32_t ticks_between(uint32_t then, uint32_t now) { return (now - then) & SEGUE_TICK_MASK; }
static int is_before(uint32_t tick, uint32_t other) { return ticks_between(other, tick) > SEGUE_TICK_MASK / 2; }

/* A score from `then` as it has faded by `now`, rounded towards 0. One with no date, or a later one, is whole. */
static int32_t faded(int32_t score, uint32_t then, uint32_t now) {
    uint32_t halvings = 0;
    if (then && !is_before(now, then)) halvings = least(ticks_between(then, now) / SEGUE_HALF_LIFE_TICKS, 8);
    return score < 0 ? -(-score >> halvings) : score >> halvings;
}

static int32_t score_of(uint32_t entry, uint32_t now) {
    return faded((int32_t)((entry >> SEGUE_SCORE_SHIFT & 0xFF) ^ 0x80) - 0x80, tick_of(entry), now);
}

static uint32_t apply_event(uint32_t entry, const segue_event *event) {
    static const int8_t scores[SEGUE_REPLAYED + 1] = {
        [SEGUE_EARLY_SKIP] = SEGUE_SCORE_EARLY_SKIP,
        [SEGUE_LATE_SKIP] = SEGUE_SCORE_LATE_SKIP,
        [SEGUE_PLAYED] = SEGUE_SCORE_PLAYED,
        [SEGUE_REPLAYED] = SEGUE_SCORE_REPLAYED,
    };
    const uint32_t play_bits = (1u << SEGUE_VERDICT_SHIFT) - 1;
    segue_reaction reaction = reaction_of(event);
    uint32_t latest = tick_of(event->tick);
    int32_t score;
    if (reaction == SEGUE_NOTHING) return entry;
    if (reaction == SEGUE_FORGOTTEN) return 0;
    if (reaction >= SEGUE_LIFTED) return entry & play_bits;
    if (reaction >= SEGUE_LOVED) return (entry & play_bits) | (uint32_t)reaction << SEGUE_VERDICT_SHIFT;
    if (tick_of(entry) && is_before(latest, entry)) latest = tick_of(entry); /* an old play, noted late */
    score = clamp(score_of(entry, latest) + faded(scores[reaction], event->tick, latest), SEGUE_MAX_SCORE);
    return (entry & ~play_bits) | ((uint32_t)score & 0xFF) << SEGUE_SCORE_SHIFT | latest;
}

/* Apply events to the entries of `songs` songs, from `first_song` on. */
static void apply_events(uint32_t *entries, uint32_t first_song, uint32_t songs, const segue_event *event,
                         uint32_t count) {
    for (; count; count--, event++) {
        uint32_t at = song_of(event) - first_song; /* huge for a song before the first */
        if (song_of(event) == SEGUE_NO_SONG) memset(entries, 0, songs * sizeof *entries);
        else if (at < songs) entries[at] = apply_event(entries[at], event);
    }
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
    uint32_t sector = song / SEGUE_WINDOW_ENTRIES, entry, age;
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
    age = ticks_between(entry, library->history.tick);
    age = least(age, SEGUE_TICK_MASK + 1 - age); /* a play dated ahead is not of today */
    opinion->age = tick_of(entry) ? (int32_t)age : -1;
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
        history->count = history->saved = i + 1;
        if (is_before(record.event.tick, history->tick)) continue; /* such as those that a sync put there */
        history->tick = record.event.tick;
        if (record.event.time) history->time = record.event.time;
    }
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
    if (!history->is_open || (!is_reaction(reaction) && reaction != SEGUE_LIFTED)) return SEGUE_ERR_ARGUMENT;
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

/* Fill in the diary entry of a new event, whose song becomes its recording's best file. */
static int describe_event(segue_library *library, segue_event *event, uint32_t serial, log_sector *sector) {
    diary_entry *entry = &sector->entry;
    segue_song song;
    song.id = 0;
    if (song_of(event) != SEGUE_NO_SONG) {
        TRY(segue_song_read(library, song_of(event), &song));
        event->what += song.original - song_of(event);
    }
    entry->id[0] = serial + library->diary_end;
    entry->id[1] = (serial * 0x9E3779B1u + event->what) * 0x85EBCA6Bu + event->time + (sector->record.number << 16);
    entry->song[0] = (uint32_t)song.id;
    entry->song[1] = (uint32_t)(song.id >> 32);
    entry->time = event->time;
    entry->number = sector->record.number;
    entry->what = event->what - song_of(event) + library->history.told_microseconds;
    return SEGUE_OK;
}

/* Write the next event to the log, and then to the diary. The log serves for both until it is compacted, so a diary
 * that is missing, full or failing is no error. */
static int save_event(segue_library *library) {
    segue_history *history = &library->history;
    segue_event *event = library->events + history->saved;
    uint32_t number = history->in_table + 1 + history->saved, serial = library->songs_crc;
    int file = history_file(library), diary = NO_DIARY, has_entry = history->version > 1;
    log_sector sector;
    sector.record.number = number;
    if (has_entry) diary = find_diary_end(library, &serial);
    if (reaction_of(event) == SEGUE_NOTHING) { /* undone: its entry is in the log, if it was ever saved */
        TRY(read_bytes(library, file, record_at(number) + sizeof sector.record, &sector.entry, sizeof sector.entry));
        has_entry = unseal(&sector.entry, sizeof sector.entry) && sector.entry.number == number;
        if (!sector.entry.what) diary = NO_DIARY; /* it knows */
        sector.entry.what = 0;
    } else if (has_entry && describe_event(library, event, serial, &sector)) {
        return SEGUE_ERR_WRITE;
    }
    sector.record.event = *event;
    seal(&sector.record, sizeof sector.record);
    if (has_entry) seal(&sector.entry, sizeof sector.entry);
    TRY(write_bytes(library, file, record_at(number), &sector, has_entry ? sizeof sector : sizeof sector.record));
    TRY(sync_file_of(library, file, DO_NOT_WAIT));
    if (has_entry && diary >= 0) append_to_diary(library, diary, &sector.entry);
    history->saved++;
    return SEGUE_OK;
}

/* Copy the next piece of the table to its idle copy, with the oldest events applied. */
static int compact_piece(segue_library *library) {
    const uint32_t size = least(SEGUE_TABLE_PIECE_BYTES, library->buffer_bytes);
    segue_history *history = &library->history;
    uint32_t *entries = borrow_buffer(library);
    int file = history_file(library);
    TRY(read_words(library, file, table_at(library, history->table) + history->copied, entries, size));
    apply_events(entries, history->copied / 4, size / 4, library->events, COMPACT_EVENTS);
    swap_words(entries, size);
    TRY(write_bytes(library, file, table_at(library, !history->table) + history->copied, entries, size));
    history->copied_crc = checksum(history->copied ? history->copied_crc : 0, entries, size);
    history->copied += size;
    return SEGUE_OK;
}

/* End a compaction: write the idle table's header, which makes it the live one. */
static int commit_table(segue_library *library) {
    segue_history *history = &library->history;
    int file = history_file(library);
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
    TRY(sync_file_of(library, file, WAIT)); /* else a cache could put the header down before its table */
    TRY(write_bytes(library, file, history->table ? 0 : SEGUE_HEADER_STRIDE, &header, sizeof header));
    TRY(sync_file_of(library, file, WAIT)); /* or a new record over one that is still needed */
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
