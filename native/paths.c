/* ---- Finding a song by its path, which is compared as FAT compares it. ----
 *
 * So case does not count; a backslash is a slash; and extra slashes, and dots or spaces at the end of a name, are
 * passed over. As on FAT, an accent that is a character of its own differs from one that is part of its letter.
 */

/* Lower-case letters, and how far their capitals lie from them. Where that is -1 the two take turns. */
#define LETTERS(first, last, to_capital) {first, last - first, to_capital}
static const struct {
    uint16_t first;
    uint8_t span; /* to the last */
    int8_t to_capital;
} lower_case[] = {
    /* Latin */
    LETTERS(0x0061, 0x007A, -32), LETTERS(0x00E0, 0x00F6, -32), LETTERS(0x00F8, 0x00FE, -32),
    LETTERS(0x00FF, 0x00FF, 121), LETTERS(0x0101, 0x012F, -1),  LETTERS(0x0133, 0x0137, -1),
    LETTERS(0x013A, 0x0148, -1),  LETTERS(0x014B, 0x0177, -1),  LETTERS(0x017A, 0x017E, -1),
    LETTERS(0x01A1, 0x01A5, -1),  LETTERS(0x01B0, 0x01B0, -1),  LETTERS(0x01CE, 0x01DC, -1),
    LETTERS(0x01DF, 0x01EF, -1),  LETTERS(0x01F9, 0x021F, -1),  LETTERS(0x0223, 0x0233, -1),
    /* Greek */
    LETTERS(0x03AC, 0x03AC, -38), LETTERS(0x03AD, 0x03AF, -37), LETTERS(0x03C2, 0x03C2, -31),
    LETTERS(0x03B1, 0x03CB, -32), LETTERS(0x03CC, 0x03CC, -64), LETTERS(0x03CD, 0x03CE, -63),
    /* Cyrillic and Armenian */
    LETTERS(0x0430, 0x044F, -32), LETTERS(0x0450, 0x045F, -80), LETTERS(0x0461, 0x0481, -1),
    LETTERS(0x048B, 0x04BF, -1),  LETTERS(0x04C2, 0x04CE, -1),  LETTERS(0x04D1, 0x0513, -1),
    LETTERS(0x0561, 0x0586, -48),
    /* Vietnamese and more Latin; Roman numerals; letters in circles; full-width letters */
    LETTERS(0x1E01, 0x1E95, -1),  LETTERS(0x1EA1, 0x1EF9, -1),  LETTERS(0x2170, 0x217F, -16),
    LETTERS(0x24D0, 0x24E9, -26), LETTERS(0xFF41, 0xFF5A, -32),
};

static uint32_t capital_of(uint32_t letter) {
    uint32_t i;
    for (i = 0; i < COUNT_OF(lower_case) && letter >= 'a'; i++) {
        uint32_t into = letter - lower_case[i].first; /* huge for a letter before the range */
        if (into > lower_case[i].span) continue;
        if (lower_case[i].to_capital == -1 && into % 2) break; /* a capital already */
        return (uint32_t)((int32_t)letter + lower_case[i].to_capital);
    }
    return letter;
}

static int is_slash(char byte) { return byte == '/' || byte == '\\'; }

static const char *after_slashes(const char *path) {
    while (is_slash(*path)) path++;
    return path;
}

/* Take the next letter of a path, as a capital: 0 at its end. Bytes that are not UTF-8 still give the same letters
 * for the same bytes, which is all that a comparison needs. */
static uint32_t take_letter(const char **path) {
    const char *rest = *path;
    const uint8_t *next = (const uint8_t *)rest;
    uint32_t letter = *next++;
    while (*rest == '.' || *rest == ' ') rest++;
    if (!*rest) return 0;
    if (is_slash(*rest)) {
        *path = after_slashes(rest);
        return '/';
    }
    if (letter >= 0xC0 && (*next & 0xC0) == 0x80) { /* the first of several bytes */
        letter &= letter < 0xE0 ? 0x1F : 0x0F;
        while ((*next & 0xC0) == 0x80) letter = letter << 6 | (*next++ & 0x3Fu);
        if (letter < 0x80) letter += 0xDC00; /* too long a form, which must not pass for a slash or the end */
    }
    *path = (const char *)next;
    return capital_of(letter);
}

/* The key of a path in the index: the checksum of its letters, at four bytes each. */
static uint32_t path_key(const char *path) {
    uint32_t key = 0, letter;
    for (path = after_slashes(path); (letter = take_letter(&path)) != 0;) {
        letter = swapped(letter);
        key = checksum(key, &letter, sizeof letter);
    }
    return key;
}

enum likeness { OTHER_PATH, SAME_ON_FAT, SAME_BYTES };

static enum likeness compare_paths(const char *a, const char *b) {
    uint32_t i, letter;
    for (i = 0; a[i] == b[i]; i++)
        if (!a[i]) return SAME_BYTES;
    a = after_slashes(a);
    b = after_slashes(b);
    while ((letter = take_letter(&a)) == take_letter(&b))
        if (!letter) return SAME_ON_FAT;
    return OTHER_PATH;
}

/* The path index is these, sorted by key. */
typedef struct {
    uint32_t key, song;
} path_entry;

static int read_path_entry(segue_library *library, uint32_t place, path_entry *entry) {
    uint32_t offset = path_index_at(library) + place * (uint32_t)sizeof *entry;
    return read_words(library, in_slot(library, SEGUE_FILE_SONGS), offset, entry, sizeof *entry);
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

int segue_song_find(segue_library *library, const char *path, uint32_t *song) {
    /* Format 1 has the checksum of the path's own bytes. */
    uint32_t key = library->version > 1 ? path_key(path) : checksum(0, path, (uint32_t)(next_text(path) - 1 - path));
    uint32_t place, added = library->exported;
    enum likeness best = OTHER_PATH;
    int first_place;
    TRY(first_place = first_place_of(library, key));
    /* A desktop may hold two paths that FAT would not tell apart, so go on until the very bytes are found. */
    for (place = (uint32_t)first_place; best != SAME_BYTES; place++) {
        path_entry entry;
        segue_song details;
        enum likeness likeness;
        if (place < library->exported) TRY(read_path_entry(library, place, &entry));
        if (place >= library->exported || entry.key != key) { /* on to the added songs, which have no index */
            if (added == library->songs) break;
            place = library->exported;
            entry.song = added++;
        }
        TRY(segue_song_read(library, entry.song, &details));
        likeness = compare_paths(path, details.path);
        if (likeness <= best) continue;
        best = likeness;
        *song = entry.song;
    }
    return best == OTHER_PATH ? SEGUE_ERR_NO_SONG : SEGUE_OK;
}
