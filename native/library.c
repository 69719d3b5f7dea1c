/* ---- The library: opening an export, and its songs by number and by path. ----
 *
 * With at most SEGUE_MAX_SONGS songs and SEGUE_MAX_CELLS cells, every offset computed here is under 2^29.
 */

/* A profile in memory of our own, where it is word-aligned as the distances need. */
typedef union {
    uint32_t words[SEGUE_PROFILE_BYTES / 4];
    uint8_t bytes[SEGUE_PROFILE_BYTES];
    int8_t sound[SEGUE_SOUND_BYTES];
} song_profile;

/* Where a name record's fields lie. */
enum { NAMES_ID = 0, NAMES_DURATION = 8, NAMES_TEXTS = 18, NAMES_TEXT_COUNT = 5 };

/* The path index is these, sorted by key. */
typedef struct {
    uint32_t key, song;
} path_entry;

static void reset_library(segue_library *library, segue_read read, void *context) {
    memset(library, 0, offsetof(segue_library, query)); /* the arrays from there on are written before they are read */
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
    library->exported = songs;
    library->cells = cells;
    library->reach = header->of.songs.reach;
    library->scale = header->of.songs.scale & 0xFFFF;
    library->profiles_at = SEGUE_CELLS_AT + cells * SEGUE_PROFILE_BYTES;
    library->name_offsets_at = library->profiles_at + songs * SEGUE_PROFILE_BYTES;
    library->songs = songs + added;
    return SEGUE_OK;
}

int segue_library_open(segue_library *library, segue_read read, void *context) {
    file_header header;
    uint32_t added;
    reset_library(library, read, context);
    TRY(read_live_header(library, SEGUE_FILE_HEAD, HEAD_MAGIC, &header));
    library->generation = header.of.head.generation;
    library->songs_crc = header.of.head.songs_crc;
    library->slot = header.of.head.slot & 1;
    added = header.of.head.added;
    TRY(read_header(library, in_slot(library, SEGUE_FILE_SONGS), 0, SONGS_MAGIC, &header));
    if (header.sequence != library->generation) return SEGUE_ERR_DAMAGED;
    return adopt_songs(library, &header, added);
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
        if (size < NAMES_TEXTS || size > SEGUE_MAX_NAMES_BYTES || offset > INT32_MAX) return SEGUE_ERR_DAMAGED;
    } else {
        offset += SEGUE_PROFILE_BYTES;
    }
    TRY(read_bytes(library, file, offset, record, size));
    return (int)size;
}

int segue_song_read(segue_library *library, uint32_t song, segue_song *details) {
    uint8_t *record = (uint8_t *)borrow_buffer(library);
    int size;
    if (song >= library->songs) return SEGUE_ERR_NO_SONG;
    TRY(size = read_names(library, song, record));
    memset(record + size, 0, NAMES_TEXT_COUNT); /* ends every text, whatever the file holds */
    details->id = word_at(record + NAMES_ID) | (uint64_t)word_at(record + NAMES_ID + 4) << 32;
    details->duration_ms = word_at(record + NAMES_DURATION);
    details->path = (const char *)record + NAMES_TEXTS;
    details->title = next_text(details->path);
    details->artist = next_text(details->title);
    details->album = next_text(details->artist);
    details->genre = next_text(details->album);
    return SEGUE_OK;
}

static int read_path_entry(segue_library *library, uint32_t place, path_entry *entry) {
    uint32_t index_at = library->name_offsets_at + (library->exported + 1) * 4;
    return read_words(library, in_slot(library, SEGUE_FILE_SONGS), index_at + place * (uint32_t)sizeof *entry, entry,
                      sizeof *entry);
}

/* Return the first place in the path index whose key is not below this one. */
static int first_place_of(segue_library *library, uint32_t key) {
    uint32_t low = 0, high = library->exported;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        path_entry entry;
        TRY(read_path_entry(library, middle, &entry));
        if (entry.key < key) low = middle + 1;
        else high = middle;
    }
    return (int)low;
}

/* Return whether a song has this path. */
static int has_path(segue_library *library, uint32_t song, const char *path) {
    segue_song details;
    const char *own;
    TRY(segue_song_read(library, song, &details));
    for (own = details.path; *own == *path; own++, path++)
        if (!*own) return 1;
    return 0;
}

/* Look among the exported songs, of which several may share a key. Returns the song. */
static int find_exported(segue_library *library, const char *path) {
    uint32_t key = checksum(0, path, (uint32_t)(next_text(path) - 1 - path));
    int place, is_same;
    TRY(place = first_place_of(library, key));
    for (; (uint32_t)place < library->exported; place++) {
        path_entry entry;
        TRY(read_path_entry(library, (uint32_t)place, &entry));
        if (entry.key != key) break;
        TRY(is_same = has_path(library, entry.song, path));
        if (is_same) return (int)entry.song;
    }
    return SEGUE_ERR_NO_SONG;
}

/* Look among the added songs, which have no index. Returns the song. */
static int find_added(segue_library *library, const char *path) {
    uint32_t song;
    int is_same;
    for (song = library->exported; song < library->songs; song++) {
        TRY(is_same = has_path(library, song, path));
        if (is_same) return (int)song;
    }
    return SEGUE_ERR_NO_SONG;
}

int segue_song_find(segue_library *library, const char *path, uint32_t *song) {
    int found = find_exported(library, path);
    if (found == SEGUE_ERR_NO_SONG) found = find_added(library, path);
    TRY(found);
    *song = (uint32_t)found;
    return SEGUE_OK;
}
