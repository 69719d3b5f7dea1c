/* ---- The library: opening an export, and its songs by number. ----
 *
 * With at most SEGUE_MAX_SONGS songs and SEGUE_MAX_CELLS cells, every offset computed here is under 2^29.
 */

/* A profile in memory of our own, where it is word-aligned as the distances need. */
typedef union {
    uint32_t words[SEGUE_PROFILE_BYTES / 4];
    uint8_t bytes[SEGUE_PROFILE_BYTES];
    int8_t sound[SEGUE_SOUND_BYTES];
} song_profile;

/* Where a name record's fields lie. Nine texts follow, and then its tail. Zeros at its end are left off. */
enum { NAMES_ID = 0, NAMES_DURATION = 8, NAMES_YEAR = 12, NAMES_TEMPO = 14, NAMES_ENERGY = 16, NAMES_TEXTS = 18 };
enum { NAMES_TEXT_COUNT = 9, TAIL_ORIGINAL = 8, TAIL_START = 12, TAIL_END = 16, TAIL_BYTES = 20 };

enum { SMALLEST_BUFFER_BYTES = 2048 };
enum { MAX_GAP_READ = 440 }; /* songs: 35 KB, which a disk reads in less time than a seek takes */

STATIC_ASSERT(names_fit_any_buffer, SEGUE_MAX_NAMES_BYTES + NAMES_TEXT_COUNT + TAIL_BYTES <= SMALLEST_BUFFER_BYTES);

/* After the names' offsets come the path index, at 8 bytes a song, the id index, at 12, and the genres. */
static uint32_t path_index_at(const segue_library *library) {
    return library->name_offsets_at + (library->exported + 1) * 4;
}

static uint32_t genres_at(const segue_library *library) { return path_index_at(library) + library->exported * 20; }

static int is_aligned(const void *memory) { return (uintptr_t)memory % sizeof(void *) == 0; }

static void reset_library(segue_library *library, size_t size, segue_read read, void *context) {
    size_t room = (size < sizeof *library ? size : sizeof *library) - offsetof(segue_library, buffer);
    memset(library, 0, offsetof(segue_library, query)); /* the arrays from there on are written before they are read */
    library->buffer_bytes = least((uint32_t)room, sizeof library->buffer);
    library->buffer_profiles = divide(library->buffer_bytes, SEGUE_PROFILE_BYTES);
    /* The history's table is copied in whole or half pieces. */
    if (library->buffer_bytes < SEGUE_TABLE_PIECE_BYTES) library->buffer_bytes = SMALLEST_BUFFER_BYTES;
    library->read = read;
    library->context = context;
#if defined(SEGUE_AVX2)
    library->has_avx2 = cpu_has_avx2();
#endif
}

/* Check the songs file's header, and work out where its tables lie. */
static int adopt_songs(segue_library *library, const file_header *header, uint32_t added) {
    uint32_t songs = header->of.songs.songs, cells = header->of.songs.cells, size = header->of.songs.size;
    uint8_t last_byte;
    if (songs == 0 || songs > SEGUE_MAX_SONGS || cells > SEGUE_MAX_CELLS || added > SEGUE_MAX_ADDED)
        return SEGUE_ERR_DAMAGED;
    if (size == 0 || size > INT32_MAX) return SEGUE_ERR_DAMAGED;
    TRY(read_bytes(library, in_slot(library, SEGUE_FILE_SONGS), size - 1, &last_byte, 1)); /* is it cut off? */
    library->version = header->version;
    library->has_traits = header->version > 1;
    library->genres = header->of.songs.genres & 0xFFFF;
    library->moods = header->of.songs.moods;
    library->exported = songs;
    library->cells = cells;
    library->reach = header->of.songs.reach;
    /* Format 1 was laid out, and its reach measured, for a search that reads no gaps. */
    if (header->version > 1) library->longest_gap = least(library->reach * 3 / 32, MAX_GAP_READ);
    library->scale = header->of.songs.scale & 0xFFFF;
    library->profiles_at = SEGUE_CELLS_AT + cells * SEGUE_PROFILE_BYTES;
    library->name_offsets_at = library->profiles_at + songs * SEGUE_PROFILE_BYTES;
    library->songs = songs + added;
    return SEGUE_OK;
}

int segue_library_open_sized(segue_library *library, size_t size, segue_read read, void *context) {
    file_header header;
    uint32_t added;
    if (size < SEGUE_LIBRARY_BYTES(SMALLEST_BUFFER_BYTES) || !is_aligned(library)) return SEGUE_ERR_MEMORY;
    reset_library(library, size, read, context);
    TRY(read_live_header(library, SEGUE_FILE_HEAD, HEAD_MAGIC, &header));
    library->generation = header.of.head.generation;
    library->songs_crc = header.of.head.songs_crc;
    library->slot = header.of.head.slot & 1;
    added = header.of.head.added;
    TRY(read_header(library, in_slot(library, SEGUE_FILE_SONGS), 0, SONGS_MAGIC, &header));
    if (header.sequence != library->generation) return SEGUE_ERR_DAMAGED;
    return adopt_songs(library, &header, added);
}

int segue_library_open(segue_library *library, segue_read read, void *context) {
    return segue_library_open_sized(library, sizeof *library, read, context);
}

void segue_library_map(segue_library *library, int file, const void *data, uint32_t size) {
    if (file < 0 || file >= SEGUE_FILES || (uintptr_t)data % 4) return;
    library->maps[file].data = (const uint8_t *)data;
    library->maps[file].size = size;
    library->sweep.at_hand = 0; /* they may have lain in the mapping before */
}

/* Return the file that holds a song's profile, and set `offset` to its place there. */
static INLINE int locate_profile(const segue_library *library, uint32_t song, uint32_t *offset) {
    if (song < library->exported) {
        *offset = library->profiles_at + song * SEGUE_PROFILE_BYTES;
        return in_slot(library, SEGUE_FILE_SONGS);
    }
    *offset = (song - library->exported) * SEGUE_ADDED_STRIDE;
    return in_slot(library, SEGUE_FILE_ADDED);
}

int segue_song_profile(segue_library *library, uint32_t song, void *profile) {
    uint32_t offset;
    int file = locate_profile(library, song, &offset);
    if (song >= library->songs) return SEGUE_ERR_NO_SONG;
    return read_bytes(library, file, offset, profile, SEGUE_PROFILE_BYTES);
}

static int is_names_size(uint32_t size) { return size >= NAMES_TEXTS && size <= SEGUE_MAX_NAMES_BYTES; }

/* Read a song's name record into `record`, and return its size. An added song's follows its profile. */
static int read_names(segue_library *library, uint32_t song, uint8_t *record) {
    uint32_t offset, size = SEGUE_MAX_NAMES_BYTES;
    int file = locate_profile(library, song, &offset);
    if (song < library->exported) {
        struct {
            uint32_t start, end;
        } span;
        TRY(read_words(library, file, library->name_offsets_at + song * 4, &span, sizeof span));
        offset = span.start;
        size = span.end - span.start;
        if (!is_names_size(size) || offset > INT32_MAX) return SEGUE_ERR_DAMAGED;
    } else {
        offset += SEGUE_PROFILE_BYTES;
    }
    TRY(read_bytes(library, file, offset, record, size));
    return (int)size;
}

int segue_song_read(segue_library *library, uint32_t song, segue_song *details) {
    uint8_t *record = (uint8_t *)borrow_buffer(library);
    const uint8_t *tail;
    int size;
    if (song >= library->songs) return SEGUE_ERR_NO_SONG;
    TRY(size = read_names(library, song, record));
    memset(record + size, 0, NAMES_TEXT_COUNT + TAIL_BYTES); /* ends every text, whatever the file holds */
    details->id = word_at(record + NAMES_ID) | (uint64_t)word_at(record + NAMES_ID + 4) << 32;
    details->duration_ms = word_at(record + NAMES_DURATION);
    details->year = two_bytes_at(record + NAMES_YEAR);
    details->tempo = divide(two_bytes_at(record + NAMES_TEMPO) + 5, 10); /* from tenths */
    details->energy = record[NAMES_ENERGY];
    details->path = (const char *)record + NAMES_TEXTS;
    details->title = next_text(details->path);
    details->artist = next_text(details->title);
    details->album = next_text(details->artist);
    details->genre = next_text(details->album);
    details->file = next_text(next_text(next_text(next_text(details->genre)))); /* after spellings, artists, words */
    tail = (const uint8_t *)next_text(details->file);
    if (!*details->file) details->file = details->path;
    details->original = four_bytes_at(tail + TAIL_ORIGINAL) - 1; /* 0 there stands for none */
    if (details->original >= library->songs) details->original = song;
    details->start_ms = four_bytes_at(tail + TAIL_START);
    details->end_ms = four_bytes_at(tail + TAIL_END);
    return SEGUE_OK;
}
