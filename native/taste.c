/* ---- Taste: where the radio is heading, from the songs kept and skipped in this run. ----
 *
 * It is a sum of sounds: kept songs add to it, skipped ones take away. The target lies in the sum's direction,
 * as far from the middle of the library as a song does. So a stray skip nudges it, while a run of skips wears
 * the sum away and then turns it towards whatever has not been skipped.
 *
 * A name that ends in _q4 is in sixteenths, _q8 in 256ths, and so on.
 */

typedef struct {
    int8_t target[SEGUE_SOUND_BYTES]; /* within -64..64; first, to be word-aligned */
    int16_t sum_q4[SEGUE_SOUND_BYTES];
    uint16_t length; /* of recent sounds */
    uint16_t sum_length_q4;
    uint16_t skips_in_a_row; /* early ones */
    uint16_t has_skipped;    /* since the start */
} taste;

enum {
    SEED_WEIGHT_Q4 = 32,
    MAX_SUM_SONGS_Q4 = 64, /* however long the run, the sum is no more stubborn than this */
    MAX_SUM_Q4 = 8191,     /* so that 64 squares fit 32 bits */
    MAX_LENGTH = 1024,     /* of 64 bytes, whatever they hold */
    TARGET_LIMIT = 64,
    RESTLESS_SKIPS = 3,    /* from this many in a row, each one also fades the sum */
    RESTLESS_FADE_Q8 = 218
};

static const int8_t weights_q4[SEGUE_FORGOTTEN + 1] = {
    [SEGUE_EARLY_SKIP] = -7, [SEGUE_LATE_SKIP] = -2, [SEGUE_PLAYED] = 16,
    [SEGUE_REPLAYED] = 32,   [SEGUE_LOVED] = 40,     [SEGUE_BANNED] = -7,
};

/* Fade the sum, add a sound to it, and point the target along it. */
static void taste_add(taste *self, const int8_t *sound, int32_t weight_q4, int32_t fade_q8) {
    uint32_t squares = 0, sum_squares = 0, length;
    int32_t scale_q16;
    int i;
    for (i = 0; i < SEGUE_SOUND_BYTES; i++) {
        int32_t sum = clamp(((self->sum_q4[i] * fade_q8 + 128) >> 8) + sound[i] * weight_q4, MAX_SUM_Q4);
        self->sum_q4[i] = (int16_t)sum;
        sum_squares += (uint32_t)(sum * sum);
        squares += (uint32_t)(sound[i] * sound[i]);
    }
    length = square_root(squares);
    if (self->length) length = (least(self->length, MAX_LENGTH) * 3 + length) / 4;
    self->length = (uint16_t)length;
    self->sum_length_q4 = (uint16_t)square_root(sum_squares);
    /* No value of the sum is above its length, so the products are within 2^26. */
    scale_q16 = self->sum_length_q4 ? (int32_t)divide(length << 16, self->sum_length_q4) : 0;
    for (i = 0; i < SEGUE_SOUND_BYTES; i++)
        self->target[i] = (int8_t)((clamp(self->sum_q4[i] * scale_q16, TARGET_LIMIT << 16) + (1 << 15)) >> 16);
}

static OUTLINE void taste_start(taste *self, const int8_t *sound) {
    memset(self, 0, sizeof *self);
    taste_add(self, sound, SEED_WEIGHT_Q4, 0);
}

static int is_restless(const taste *self) { return self->skips_in_a_row >= RESTLESS_SKIPS; }

static void taste_learn(taste *self, const int8_t *sound, segue_reaction reaction) {
    int32_t weight_q4 = weights_q4[reaction];
    uint32_t fade_q8 = 256, longest_q4 = least(self->length, MAX_LENGTH) * MAX_SUM_SONGS_Q4;
    if (!weight_q4) return;
    if (self->sum_length_q4 > longest_q4) fade_q8 = divide(longest_q4 << 8, self->sum_length_q4);
    if (weight_q4 > 0) self->skips_in_a_row = 0;
    else self->has_skipped = 1;
    if (reaction == SEGUE_EARLY_SKIP) {
        self->skips_in_a_row++;
        if (is_restless(self)) fade_q8 = fade_q8 * RESTLESS_FADE_Q8 >> 8;
    }
    taste_add(self, sound, weight_q4, (int32_t)fade_q8);
}
