/* ---- Filters: which songs may play, by their marks and by four bytes of their profiles. ---- */

enum { BYTE_VALUES = 256, MASK_BYTES = BYTE_VALUES / 8 };

STATIC_ASSERT(a_genre_is_read_as_it_lies, sizeof(segue_genre) == SEGUE_GENRE_NAME_BYTES + MASK_BYTES);

/* For each trait, a bit for each value of its byte, set where songs stay out. */
typedef struct {
    uint32_t is_in_use; /* or has been */
    uint8_t out[SEGUE_TRAITS][MASK_BYTES];
} song_filter;

static const uint8_t trait_at[SEGUE_TRAITS] = {
    [SEGUE_ENERGY] = SEGUE_PROFILE_ENERGY,
    [SEGUE_TEMPO] = SEGUE_PROFILE_TEMPO,
    [SEGUE_YEAR] = SEGUE_PROFILE_YEAR,
    [SEGUE_GENRE] = SEGUE_PROFILE_GENRE,
};

static INLINE int has_bit(const uint8_t *mask, uint32_t value) { return mask[value / 8] >> value % 8 & 1; }

/* Must a song stay out, whatever else there is to play? */
static INLINE int is_left_out(const song_filter *filter, uint32_t marks, const uint8_t *profile) {
    int trait;
    if (marks & SEGUE_MARK_OUT) return 1;
    if (profile[SEGUE_PROFILE_FLAGS] & SEGUE_FLAG_COPY && !(marks & SEGUE_MARK_STANDS_IN)) return 1;
    for (trait = 0; filter->is_in_use && trait < SEGUE_TRAITS; trait++)
        if (has_bit(filter->out[trait], profile[trait_at[trait]])) return 1;
    return 0;
}

/* The byte that stands for a value in a profile. The order of values is kept, and 0 stays "unknown". */
static OUTLINE uint32_t trait_byte(segue_trait trait, uint32_t value) {
    if (trait == SEGUE_YEAR && value) value = value > SEGUE_FIRST_YEAR ? value - SEGUE_FIRST_YEAR + 1 : 1;
    return least(value, BYTE_VALUES - 1);
}

int segue_genre_read(segue_library *library, uint32_t number, segue_genre *genre) {
    if (number >= library->genres) return SEGUE_ERR_ARGUMENT;
    TRY(read_bytes(library, in_slot(library, SEGUE_FILE_SONGS), genres_at(library) + number * (uint32_t)sizeof *genre,
                   genre, sizeof *genre));
    genre->name[SEGUE_GENRE_NAME_BYTES - 1] = 0;
    return SEGUE_OK;
}

static INLINE void set_bit(uint8_t *mask, uint32_t value, int is_set) {
    mask[value / 8] = (uint8_t)((mask[value / 8] & ~(1 << value % 8)) | is_set << value % 8);
}

static int change_filter(segue_library *library, song_filter *filter, segue_trait trait, segue_choice choice,
                         uint32_t first, uint32_t last) {
    uint32_t byte, last_byte = trait_byte(trait, last);
    uint8_t *out;
    if (trait < 0 || trait >= SEGUE_TRAITS || choice < SEGUE_ANY || choice > SEGUE_EXCEPT) return SEGUE_ERR_ARGUMENT;
    if (!library->has_traits) return choice == SEGUE_ANY ? SEGUE_OK : SEGUE_ERR_OLDER;
    out = filter->out[trait];
    if (choice == SEGUE_ANY || choice == SEGUE_ONLY) memset(out, choice == SEGUE_ONLY ? 0xFF : 0, MASK_BYTES);
    filter->is_in_use = 1;
    if (choice == SEGUE_ANY || first > last) return SEGUE_OK;
    if (trait != SEGUE_GENRE) {
        for (byte = trait_byte(trait, first); byte <= last_byte; byte++) set_bit(out, byte, choice == SEGUE_EXCEPT);
        return SEGUE_OK;
    }
    for (; first <= last; first++) {
        segue_genre genre;
        TRY(segue_genre_read(library, first, &genre));
        for (byte = 0; byte < BYTE_VALUES; byte++)
            if (has_bit(genre.mixes, byte)) set_bit(out, byte, choice == SEGUE_EXCEPT);
    }
    return SEGUE_OK;
}

/* ---- Moods ---- */

/* How far a song is from the very calmest, or liveliest, that there could be: 0 to 255. */
static uint32_t distance_from_mood(segue_mood mood, const uint8_t *profile) {
    uint32_t energy = profile[SEGUE_PROFILE_ENERGY];
    return mood == SEGUE_LIVELY ? BYTE_VALUES - 1 - energy : energy;
}
