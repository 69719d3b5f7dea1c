/* ---- Distances: plain C, and SIMD paths that give the same integers. ----
 *
 * Sounds lie within -63..63 and targets within -64..64, so a difference fits a signed byte and two squares fit
 * 15 bits. Even with damaged bytes a cost stays under 64 * 255 * 255 + 65535 < 2^23.
 *
 * Each `scan` walks `count` profiles and stops at the first whose cost (hub term + squared distance) is under
 * `bound`. It returns how many it passed before that one: `count` when there is none.
 * Profiles and targets are word-aligned.
 * Define SEGUE_PLAIN to build plain C only.
 */

#if defined(SEGUE_PLAIN)
#elif defined(__x86_64__) || defined(_M_X64)
#define SEGUE_AVX2
#include <immintrin.h>
#elif defined(__aarch64__) || defined(_M_ARM64)
#define SEGUE_NEON
#include <arm_neon.h>
#elif defined(__ARM_FEATURE_SIMD32)
#define SEGUE_DSP
#include <arm_acle.h>
#elif defined(__arm__) && !defined(__thumb__)
#define SEGUE_PAIRS
#endif

static INLINE uint32_t hub_of(const uint8_t *profile) { return word_at(profile + SEGUE_PROFILE_HUB) & 0xFFFF; }

#if defined(SEGUE_DSP)
static INLINE int32_t add_four(const int8_t *a, const int8_t *b, int32_t sum) {
    int8x4_t gaps = __ssub8((int8x4_t)word_at(a), (int8x4_t)word_at(b));
    int16x2_t even = __sxtb16(gaps), odd;
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(odd) : "r"(gaps)); /* the intrinsic has no rotation */
    return __smlad(odd, odd, __smlad(even, even, sum));
}

static INLINE int32_t add_eight(const int8_t *a, const int8_t *b, int32_t sum) {
    return add_four(a + 4, b + 4, add_four(a, b, sum));
}
#elif defined(SEGUE_PAIRS)
/* Plain C for ARM7 and ARM9, which have a long multiply and no SIMD: two squares a multiply. The first and last
 * bytes of two words give the gaps p + q * 2^24, whose square is p^2 + 2pq * 2^24 + q^2 * 2^48. */
static INLINE uint64_t square_ends(uint32_t a, uint32_t b) {
    int32_t gaps = (int32_t)((a & 0xFF0000FF) - (b & 0xFF0000FF));
    return (uint64_t)((int64_t)gaps * gaps);
}

static INLINE uint64_t add_four(const int8_t *a, const int8_t *b, uint64_t sums) {
    uint32_t x = word_at(a) ^ 0x00800080, y = word_at(b) ^ 0x00800080; /* the low byte of a pair has no sign */
    return sums + square_ends(x, y) + square_ends(x << 16 | x >> 16, y << 16 | y >> 16);
}

/* Four q^2 fit their 16 bits, and rounding gives back what the 2pq borrowed from there. */
static INLINE int32_t add_eight(const int8_t *a, const int8_t *b, int32_t sum) {
    uint64_t sums = add_four(a + 4, b + 4, add_four(a, b, 0));
    return sum + (int32_t)(sums & 0xFFFFFF) + (int32_t)(((uint32_t)(sums >> 32) + 0x8000) >> 16);
}
#elif !defined(SEGUE_NEON)
static INLINE int32_t add_eight(const int8_t *a, const int8_t *b, int32_t sum) {
#define SQUARE(i) (a[i] - b[i]) * (a[i] - b[i])
    return sum + SQUARE(0) + SQUARE(1) + SQUARE(2) + SQUARE(3) + SQUARE(4) + SQUARE(5) + SQUARE(6) + SQUARE(7);
#undef SQUARE
}
#endif

#if defined(SEGUE_NEON)
static INLINE int32_t add_squares(const int8_t *a, const int8_t *b, int32_t sum) {
    uint32x4_t sums = vdupq_n_u32(0);
    int i;
    for (i = 0; i < SEGUE_SOUND_BYTES; i += 16) { /* giving up would cost more than the rest of the sum */
        uint8x16_t gap = vreinterpretq_u8_s8(vabdq_s8(vld1q_s8(a + i), vld1q_s8(b + i)));
        sums = vpadalq_u16(sums, vmlal_high_u8(vmull_u8(vget_low_u8(gap), vget_low_u8(gap)), gap, gap));
    }
    return sum + (int32_t)vaddvq_u32(sums);
}
#else
/* Add the squared distance to `sum`, giving up once that is no longer negative. Early values vary most, so most songs
 * are given up early. */
static INLINE int32_t add_squares(const int8_t *a, const int8_t *b, int32_t sum) {
    const int8_t *end = a + SEGUE_SOUND_BYTES;
    do {
        sum = add_eight(a, b, sum);
        if (sum >= 0) break;
        a += 8;
        b += 8;
    } while (a != end);
    return sum;
}
#endif

static uint32_t scan_each(const uint8_t *profile, uint32_t count, const int8_t *target, uint32_t bound,
                          uint32_t *cost) {
    const int32_t limit = (int32_t)least(bound, INT32_MAX);
    uint32_t left;
    for (left = count; left; left--, profile += SEGUE_PROFILE_BYTES) {
        int32_t over = add_squares((const int8_t *)profile, target, (int32_t)hub_of(profile) - limit);
        if (over < 0) {
            *cost = (uint32_t)(over + limit);
            break;
        }
    }
    return count - left;
}

#if defined(SEGUE_AVX2)
#if defined(__GNUC__) || defined(__clang__)
#define AVX2 __attribute__((target("avx2,popcnt")))
static uint32_t cpu_has_avx2(void) { return __builtin_cpu_supports("avx2") != 0; }
#else
#define AVX2
#include <intrin.h>
static uint32_t cpu_has_avx2(void) {
    enum { OS_SAVES_REGISTERS = 1 << 27, SSE_AND_AVX_SAVED = 6, HAS_AVX2 = 1 << 5 };
    int basic[4], extended[4];
    __cpuid(basic, 1);
    __cpuidex(extended, 7, 0);
    return (basic[2] & OS_SAVES_REGISTERS) && (_xgetbv(0) & SSE_AND_AVX_SAVED) == SSE_AND_AVX_SAVED &&
           (extended[1] & HAS_AVX2);
}
#endif

enum { SIEVE_SONGS = 8, SIEVE_LIMIT = 0xFFFF, PREFETCH_BYTES = 2048, CACHE_LINE = 64 };

#define LOAD(bytes) _mm256_loadu_si256((const __m256i *)(const void *)(bytes))
#define MERGE(bits, a, b) _mm256_adds_epu16(_mm256_unpacklo_epi##bits(a, b), _mm256_unpackhi_epi##bits(a, b))

/* Sixteen lanes, each the sum of two squares. */
AVX2 static inline __m256i squares(const uint8_t *bytes, __m256i target) {
    __m256i gaps = _mm256_abs_epi8(_mm256_sub_epi8(LOAD(bytes), target));
    return _mm256_maddubs_epi16(gaps, gaps);
}

AVX2 static inline uint32_t whole_cost(const uint8_t *profile, __m256i front, __m256i back) {
    const __m256i ones = _mm256_set1_epi16(1);
    __m256i lanes = _mm256_add_epi32(_mm256_madd_epi16(squares(profile, front), ones),
                                     _mm256_madd_epi16(squares(profile + 32, back), ones));
    __m128i sum = _mm_add_epi32(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
    sum = _mm_add_epi32(sum, _mm_shuffle_epi32(sum, 0x4E));
    return hub_of(profile) + (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_shuffle_epi32(sum, 0xB1)));
}

/* The sieve sums in 16-bit lanes that stick at SIEVE_LIMIT. A profile's last 32 bytes have its hub term in lane 8. */
AVX2 static inline __m256i sieve_one(const uint8_t *profile, __m256i front, __m256i back) {
    const __m256i hub_lane = _mm256_setr_epi32(0, 0, 0, 0, 0xFFFF, 0, 0, 0);
    __m256i hub = _mm256_and_si256(LOAD(profile + SEGUE_PROFILE_HUB - 16), hub_lane);
    return _mm256_adds_epu16(_mm256_adds_epu16(squares(profile, front), squares(profile + 32, back)), hub);
}

AVX2 static inline __m256i sieve_two(const uint8_t *profile, __m256i front, __m256i back) {
    __m256i a = sieve_one(profile, front, back), b = sieve_one(profile + SEGUE_PROFILE_BYTES, front, back);
    return MERGE(16, a, b);
}

AVX2 static inline __m256i sieve_four(const uint8_t *profile, __m256i front, __m256i back) {
    __m256i a = sieve_two(profile, front, back), b = sieve_two(profile + 2 * SEGUE_PROFILE_BYTES, front, back);
    return MERGE(32, a, b);
}

/* Two bits for each of eight profiles, set where its cost is under `limit`. */
AVX2 static inline uint32_t sieve_eight(const uint8_t *profile, __m256i front, __m256i back, __m128i limit) {
    __m256i a = sieve_four(profile, front, back), b = sieve_four(profile + 4 * SEGUE_PROFILE_BYTES, front, back);
    __m256i halves = MERGE(64, a, b);
    __m128i costs = _mm_adds_epu16(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
    return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi16(_mm_min_epu16(costs, limit), limit)) ^ 0xFFFF;
}

AVX2 static uint32_t scan_avx2(const uint8_t *profile, uint32_t count, const int8_t *target, uint32_t bound,
                               uint32_t *cost) {
    const __m256i front = LOAD(target), back = LOAD(target + 32);
    const __m128i limit = _mm_set1_epi16((short)bound);
    const uint32_t sieved = bound <= SIEVE_LIMIT ? count - count % SIEVE_SONGS : 0;
    uint32_t done;
    for (done = 0; done < sieved; done += SIEVE_SONGS) {
        const uint8_t *eight = profile + done * SEGUE_PROFILE_BYTES;
        uint32_t ahead, under = sieve_eight(eight, front, back, limit);
        /* By a number, not a pointer, since it may lie past the end. */
        for (ahead = 0; ahead < SIEVE_SONGS * SEGUE_PROFILE_BYTES; ahead += CACHE_LINE)
            _mm_prefetch((const char *)((uintptr_t)eight + PREFETCH_BYTES + ahead), _MM_HINT_T0);
        if (under) {
            uint32_t bits_before_the_first = (under - 1) & ~under;
            done += (uint32_t)_mm_popcnt_u32(bits_before_the_first) / 2;
            break;
        }
    }
    for (; done < count; done++)
        if ((*cost = whole_cost(profile + done * SEGUE_PROFILE_BYTES, front, back)) < bound) break;
    return done;
}
#endif

static INLINE uint32_t scan(const segue_library *library, const uint8_t *profiles, uint32_t count,
                            const int8_t *target, uint32_t bound, uint32_t *cost) {
#if defined(SEGUE_AVX2)
    if (library->has_avx2) return scan_avx2(profiles, count, target, bound, cost);
#endif
    (void)library;
    return scan_each(profiles, count, target, bound, cost);
}

uint32_t segue_sound_distance(const int8_t *a, const int8_t *b) {
    uint32_t sum = 0;
    int i;
    for (i = 0; i < SEGUE_SOUND_BYTES; i++) sum += (uint32_t)((a[i] - b[i]) * (a[i] - b[i]));
    return sum;
}
