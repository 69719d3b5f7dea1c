/* ---- The diary: every event since the last sync, by song id, for the desktop to merge into its journal. ----
 *
 * The history's log forgets single events as it is compacted, and a copy of the desktop's music folder replaces it. The
 * diary needs no other file to be understood, so it can lie out of harm's way.
 *
 * Entries are packed sixteen to a page. A page has two sectors, which take turns to hold all of it, so that a torn
 * write loses only the newest entry.
 */

/* An entry as it lies in the diary, but for byte order. */
typedef struct {
    uint32_t id[2];   /* of the event; an undo repeats the id of what it takes back */
    uint32_t song[2]; /* its id, or 0 for every song */
    uint32_t time;
    uint32_t number;  /* in the history's log */
    uint32_t what;    /* the reaction in the top byte, over microseconds if the clock has them */
    uint32_t crc;
} diary_entry;

STATIC_ASSERT(a_page_fills_a_sector, sizeof(diary_entry) * SEGUE_DIARY_PAGE_ENTRIES == SEGUE_SECTOR_BYTES);

enum { NO_DIARY = -1 };

static OUTLINE uint32_t diary_sector_at(uint32_t place) {
    return SEGUE_DIARY_AT + (place / SEGUE_DIARY_PAGE_ENTRIES * 2 + place % 2) * SEGUE_SECTOR_BYTES;
}

/* Return whether the diary has an entry at this place, in either sector of its page. */
static int diary_has(segue_library *library, int file, uint32_t place) {
    uint32_t within = place % SEGUE_DIARY_PAGE_ENTRIES * sizeof(diary_entry), turn;
    for (turn = 0; turn < 2; turn++) {
        diary_entry entry;
        TRY(read_bytes(library, file, diary_sector_at(place ^ turn) + within, &entry, sizeof entry));
        if (unseal(&entry, sizeof entry)) return 1;
    }
    return 0;
}

/* Find the first free place, trying first where the last entry went. Return the diary's file, or an error if there is
 * none with room. `serial` is set to its random word. */
static int find_diary_end(segue_library *library, uint32_t *serial) {
    uint32_t low = library->diary_end, high, probe;
    int file = SEGUE_FILE_OWN_DIARY, has;
    file_header header;
    if (read_header(library, file, 0, DIARY_MAGIC, &header))
        TRY(read_header(library, file = SEGUE_FILE_DIARY, 0, DIARY_MAGIC, &header));
    *serial = header.sequence;
    high = header.of.diary.room &= SEGUE_MAX_DIARY_ENTRIES;
    if (low - 1 >= high || diary_has(library, file, low - 1) <= 0) low = 0;
    for (probe = low; low < high; probe = (low + high) / 2) {
        TRY(has = diary_has(library, file, probe));
        if (has) low = probe + 1;
        else high = probe;
    }
    library->diary_end = low;
    return low < header.of.diary.room ? file : NO_DIARY;
}

/* Put a sealed entry in the place that find_diary_end found. */
static int append_to_diary(segue_library *library, int file, const diary_entry *entry) {
    uint32_t place = library->diary_end, before = place % SEGUE_DIARY_PAGE_ENTRIES * sizeof *entry;
    uint8_t *page = (uint8_t *)borrow_buffer(library);
    TRY(read_bytes(library, file, diary_sector_at(place ^ 1), page, before));
    memcpy(page + before, entry, sizeof *entry);
    TRY(write_bytes(library, file, diary_sector_at(place), page, before + sizeof *entry));
    library->diary_end++;
    return sync_file_of(library, file, DO_NOT_WAIT);
}
