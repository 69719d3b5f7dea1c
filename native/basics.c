/* ---- Basics: macros, arithmetic, little-endian words, checksums, and the texts of errors. ---- */

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define STATIC_ASSERT(name, truth) typedef char name[(truth) ? 1 : -1]

/* Return from the calling function if this gives an error. */
#define TRY(call)                        \
    do {                                 \
        int status_ = (call);            \
        if (status_ < 0) return status_; \
    } while (0)

#if defined(__GNUC__)
#define INLINE inline __attribute__((always_inline))
#define OUTLINE __attribute__((noinline)) /* where a copy in each caller costs code, or stack */
#define PREFETCH(address) __builtin_prefetch(address)
#define COPY_WORD(to, from) __builtin_memcpy(to, __builtin_assume_aligned(from, 4), 4)
#else
#define INLINE inline
#define OUTLINE
#define PREFETCH(address) (void)(address)
#define COPY_WORD(to, from) memcpy(to, from, 4)
#endif

/* C leaves this to the compiler, and every one that we know agrees. */
STATIC_ASSERT(right_shifts_keep_the_sign, -3 >> 1 == -2);

static uint32_t least(uint32_t a, uint32_t b) { return a < b ? a : b; }

static int32_t clamp(int32_t value, int32_t limit) {
    return value > limit ? limit : value < -limit ? -limit : value;
}

/* Divide by a number from 1 to 2^31. Where the CPU can't, the compiler's own routine is ten times this size. */
static uint32_t divide(uint32_t value, uint32_t over) {
#if defined(__arm__) && !defined(__ARM_FEATURE_IDIV)
    uint32_t remainder = 0, bits;
    for (bits = 32; bits; bits--) { /* the quotient's bits enter `value` as its own leave */
        remainder = remainder << 1 | value >> 31;
        value <<= 1;
        if (remainder >= over) {
            remainder -= over;
            value |= 1;
        }
    }
    return value;
#else
    return value / over;
#endif
}

/* The square root, rounded down. */
static uint32_t square_root(uint32_t square) {
    uint32_t root = 0, bit;
    for (bit = 1u << 15; bit; bit >>= 1)
        if ((root | bit) * (root | bit) <= square) root |= bit;
    return root;
}

/* Compilers work this out, and drop what only the other byte order needs. */
static int is_little_endian(void) {
    const uint32_t one = 1;
    return *(const uint8_t *)&one;
}

/* Turn a word from the files' byte order to the CPU's, or back. */
static uint32_t swapped(uint32_t word) {
    return is_little_endian() ? word : word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
}

/* The same, in place, for an array of words or a struct of nothing else. */
static void swap_words(void *data, uint32_t size) {
    uint32_t *words = (uint32_t *)data, i;
    if (is_little_endian()) return;
    for (i = 0; i < size / 4; i++) words[i] = swapped(words[i]);
}

/* Every load wider than a byte is through this, on a multiple of four. A caller's mapping may be of any type. */
static INLINE uint32_t word_at(const void *bytes) {
    uint32_t word;
    COPY_WORD(&word, bytes);
    return swapped(word);
}

static INLINE uint32_t two_bytes_at(const uint8_t *bytes) { return (uint32_t)bytes[0] | (uint32_t)bytes[1] << 8; }

static uint32_t three_bytes_at(const uint8_t *bytes) { return two_bytes_at(bytes) | (uint32_t)bytes[2] << 16; }

/* For a word that need not be aligned. */
static uint32_t four_bytes_at(const uint8_t *bytes) { return three_bytes_at(bytes) | (uint32_t)bytes[3] << 24; }

/* Continue zlib's CRC-32, half a byte at a time. It starts from 0. */
static uint32_t checksum(uint32_t crc, const void *data, uint32_t size) {
    static const uint32_t table[16] = {0x00000000, 0x1DB71064, 0x3B6E20C8, 0x26D930AC, 0x76DC4190, 0x6B6B51F4,
                                       0x4DB26158, 0x5005713C, 0xEDB88320, 0xF00F9344, 0xD6D6A3E8, 0xCB61B38C,
                                       0x9B64C2B0, 0x86D3D2D4, 0xA00AE278, 0xBDBDF21C};
    const uint8_t *bytes = (const uint8_t *)data;
    for (crc = ~crc; size; size--) {
        crc ^= *bytes++;
        crc = crc >> 4 ^ table[crc & 15];
        crc = crc >> 4 ^ table[crc & 15];
    }
    return ~crc;
}

/* The string that follows this one's NUL. */
static const char *next_text(const char *text) {
    while (*text++) {}
    return text;
}

const char *segue_error_text(int error) {
    static const char texts[][16] = {
        [SEGUE_OK] = "ok",
        [-SEGUE_ERR_READ] = "read failed",
        [-SEGUE_ERR_WRITE] = "write failed",
        [-SEGUE_ERR_DAMAGED] = "damaged",
        [-SEGUE_ERR_NEWER] = "newer format",
        [-SEGUE_ERR_NO_SONG] = "no such song",
        [-SEGUE_ERR_EMPTY] = "nothing left",
        [-SEGUE_ERR_ASLEEP] = "storage asleep",
        [-SEGUE_ERR_FULL] = "history full",
        [-SEGUE_ERR_ARGUMENT] = "bad argument",
        [-SEGUE_ERR_MEMORY] = "bad memory",
        [-SEGUE_ERR_OLDER] = "older format",
    };
    int is_known = error <= 0 && error > -(int)COUNT_OF(texts);
    return texts[is_known ? -error : -SEGUE_ERR_ARGUMENT];
}
