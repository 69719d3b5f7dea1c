/* ---- Storage: reading and writing through the caller's callbacks or mappings, and the files' headers. ---- */

#define MAGIC(a, b, c, d) ((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)
#define HEAD_MAGIC MAGIC('S', 'G', 'H', 'D')
#define SONGS_MAGIC MAGIC('S', 'G', 'S', 'O')
#define HISTORY_MAGIC MAGIC('S', 'G', 'H', 'I')
#define DIARY_MAGIC MAGIC('S', 'G', 'D', 'I')

/* A header as it lies in its file, but for byte order. */
typedef struct {
    uint32_t magic, version;
    /* Of `head`, its commit's number; of `songs`, the generation; of a history, its table's last event; of a diary,
     * a random word. */
    uint32_t sequence;
    union {
        struct {
            uint32_t generation, slot, added, songs_crc;
        } head;
        struct {
            uint32_t songs, cells, reach, scale, size, widest, genres, moods;
        } songs;
        struct {
            uint32_t generation, songs, orphans, tick, time, table_crc;
        } history;
        struct {
            uint32_t room;
        } diary;
        uint32_t words[8];
    } of;
    uint32_t crc;
} file_header;

STATIC_ASSERT(a_header_has_no_padding, sizeof(file_header) == SEGUE_HEADER_BYTES);

const char *segue_file_name(int file) {
    static const char names[SEGUE_FILES][10] = {
        [SEGUE_FILE_SONGS] = "songs.a",     [SEGUE_FILE_SONGS + 1] = "songs.b",
        [SEGUE_FILE_HISTORY] = "history.a", [SEGUE_FILE_HISTORY + 1] = "history.b",
        [SEGUE_FILE_ADDED] = "added.a",     [SEGUE_FILE_ADDED + 1] = "added.b",
        [SEGUE_FILE_DIARY] = "diary",       [SEGUE_FILE_OWN_DIARY] = "diary.own",
        [SEGUE_FILE_HEAD] = "head",
    };
    return file >= 0 && file < SEGUE_FILES ? names[file] : "";
}

/* The number of the live slot's file of this kind. */
static int in_slot(const segue_library *library, int file) { return file + (int)library->slot; }

/* The bytes in place, if the caller mapped them; else NULL. */
static OUTLINE const uint8_t *mapped(const segue_library *library, int file, uint32_t offset, uint32_t size) {
    uint32_t have = library->maps[file].size;
    return offset < have && size <= have - offset ? library->maps[file].data + offset : NULL;
}

static int read_bytes(segue_library *library, int file, uint32_t offset, void *data, uint32_t size) {
    const uint8_t *source = mapped(library, file, offset, size);
    uint8_t *to = (uint8_t *)data;
    if (library->asleep) return SEGUE_ERR_ASLEEP;
    if (source) {
        memcpy(data, source, size);
        return SEGUE_OK;
    }
    while (size) {
        int32_t moved = library->read(library->context, file, offset, to, size);
        if (moved == 0) return SEGUE_ERR_DAMAGED; /* the file is cut off */
        if (moved < 0 || (uint32_t)moved > size) return SEGUE_ERR_READ;
        to += moved;
        offset += (uint32_t)moved;
        size -= (uint32_t)moved;
    }
    return SEGUE_OK;
}

static int write_bytes(segue_library *library, int file, uint32_t offset, const void *data, uint32_t size) {
    const uint8_t *from = (const uint8_t *)data;
    while (size) {
        int32_t moved = library->write(library->context, file, offset, from, size);
        if (moved <= 0 || (uint32_t)moved > size) return SEGUE_ERR_WRITE;
        from += moved;
        offset += (uint32_t)moved;
        size -= (uint32_t)moved;
    }
    return SEGUE_OK;
}

enum { DO_NOT_WAIT, WAIT };

static INLINE int sync_file_of(segue_library *library, int file, int wait) {
    return library->sync(library->context, file, wait) ? SEGUE_ERR_WRITE : SEGUE_OK;
}

/* Read an array of words, or a struct of nothing else, into the CPU's byte order. */
static INLINE int read_words(segue_library *library, int file, uint32_t offset, void *data, uint32_t size) {
    TRY(read_bytes(library, file, offset, data, size));
    swap_words(data, size);
    return SEGUE_OK;
}

/* A sealed record is words, of which the last is the checksum of the others. This turns one that was just read into
 * the CPU's byte order, and returns whether it is whole. */
static INLINE int unseal(void *record, uint32_t size) {
    int is_whole = checksum(0, record, size - 4) == word_at((uint8_t *)record + size - 4);
    swap_words(record, size);
    return is_whole;
}

/* Turn a record into the files' byte order, and set its last word to the checksum. */
static void seal(void *record, uint32_t size) {
    swap_words(record, size);
    ((uint32_t *)record)[size / 4 - 1] = swapped(checksum(0, record, size - 4));
}

static int read_header(segue_library *library, int file, uint32_t offset, uint32_t magic, file_header *header) {
    TRY(read_bytes(library, file, offset, header, sizeof *header));
    if (!unseal(header, sizeof *header) || header->magic != magic) return SEGUE_ERR_DAMAGED;
    return header->version > SEGUE_FORMAT_VERSION ? SEGUE_ERR_NEWER : SEGUE_OK;
}

/* Read the live one of a header's two copies, and return which it is: the later, or the first of two equals.
 * One of them may be torn. */
static int read_live_header(segue_library *library, int file, uint32_t magic, file_header *header) {
    file_header second;
    int first_status = read_header(library, file, 0, magic, header);
    int second_status = read_header(library, file, SEGUE_HEADER_STRIDE, magic, &second);
    if (first_status != SEGUE_ERR_DAMAGED) TRY(first_status);
    if (second_status == SEGUE_ERR_DAMAGED) return first_status == SEGUE_OK ? 0 : first_status;
    TRY(second_status);
    if (first_status == SEGUE_OK && header->sequence >= second.sequence) return 0;
    *header = second;
    return 1;
}

/* Take the library's buffer for another use. A search that was paused will read its profiles again. */
static uint32_t *borrow_buffer(segue_library *library) {
    library->sweep.at_hand = 0;
    return library->buffer;
}
