/* ---- Filters: which songs may play, by their marks and by four bytes of their profiles. ---- */

enum { BYTE_VALUES = 256, MASK_BYTES = BYTE_VALUES / 8 };

STATIC_ASSERT(a_genre_is_read_as_it_lies, sizeof(segue_genre) == SEGUE_GENRE_NAME_BYTES + MASK_BYTES);

/* For each trait, a bit for each value of its byte, set where songs stay out. */
typedef struct {
    uint32_t traits_in_use; /* a bit for each */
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
    uint32_t in_use, trait = 0;
    if (marks & SEGUE_MARK_OUT) return 1;
    if (profile[SEGUE_PROFILE_FLAGS] & SEGUE_FLAG_COPY && !(marks & SEGUE_MARK_STANDS_IN)) return 1;
    for (in_use = filter->traits_in_use; in_use; in_use >>= 1, trait++)
        if (in_use & 1 && has_bit(filter->out[trait % SEGUE_TRAITS], profile[trait_at[trait % SEGUE_TRAITS]])) return 1;
    return 0;
}

/* The byte that stands for a value in a profile. The order of values is kept, and 0 stays "unknown". */
static uint32_t trait_byte(segue_trait trait, uint32_t value) {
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

/* Set `mask` to the bytes that stand for a range of values, or of genres. */
static int mask_of_range(segue_library *library, segue_trait trait, uint32_t first, uint32_t last, uint8_t *mask) {
    uint32_t value, i;
    memset(mask, 0, MASK_BYTES);
    if (first > last) return SEGUE_OK;
    if (trait != SEGUE_GENRE) {
        for (value = trait_byte(trait, first); value <= trait_byte(trait, last); value++)
            mask[value / 8] |= (uint8_t)(1 << value % 8);
        return SEGUE_OK;
    }
    for (value = first; value <= last; value++) {
        segue_genre genre;
        TRY(segue_genre_read(library, value, &genre));
        for (i = 0; i < MASK_BYTES; i++) mask[i] |= genre.mixes[i];
    }
    return SEGUE_OK;
}

static int change_filter(segue_library *library, song_filter *filter, segue_trait trait, segue_choice choice,
                         uint32_t first, uint32_t last) {
    uint8_t named[MASK_BYTES], *out;
    uint32_t i;
    if (trait < 0 || trait >= SEGUE_TRAITS || choice < SEGUE_ANY || choice > SEGUE_EXCEPT) return SEGUE_ERR_ARGUMENT;
    out = filter->out[trait];
    if (choice == SEGUE_ANY) {
        memset(out, 0, MASK_BYTES);
        filter->traits_in_use &= ~(1u << trait);
        return SEGUE_OK;
    }
    if (!library->has_traits) return SEGUE_ERR_OLDER;
    TRY(mask_of_range(library, trait, first, last, named));
    if (choice == SEGUE_ONLY) memset(out, 0xFF, MASK_BYTES);
    for (i = 0; i < MASK_BYTES; i++) out[i] = (uint8_t)(choice == SEGUE_EXCEPT ? out[i] | named[i] : out[i] & ~named[i]);
    filter->traits_in_use |= 1u << trait;
    return SEGUE_OK;
}

/* ---- Moods ---- */

/* How far a song is from the very calmest, or liveliest, that there could be: 0 to 255. */
static uint32_t distance_from_mood(segue_mood mood, const uint8_t *profile) {
    uint32_t energy = profile[SEGUE_PROFILE_ENERGY];
    return mood == SEGUE_LIVELY ? BYTE_VALUES - 1 - energy : energy;
}
