/* ---- Search: the sweep, a walk over the songs near a target that can pause anywhere; and nearest songs from it. ----
 *
 * A sweep first ranks the cells, and keeps the nearest in the library's plan. It then rewrites the plan as stretches
 * of songs, and walks those.
 */

typedef enum { SWEEP_FINISHED, SWEEP_HIT, SWEEP_PAUSED } sweep_status;

/* A step's budget is in units of one whole distance, about 310 instructions on ARM7. The piece of work that
 * uses it up may overshoot, by WORK_PRUNE at most. */
enum { STEP_BUDGET = 190, NO_BUDGET_LIMIT = INT32_MAX, WORK_PRUNE = 110, WORK_READ = 20 };

/* A profile whose cost, its hub term plus its squared distance, was under the bound. */
typedef struct {
    const uint8_t *profile;
    uint32_t song, cost;
} hit;

/* ---- Planning ---- */

/* The plan begins with a copy of the nearest cell. The cells follow in the file's order. */
enum { PLAN_NEAREST = 0, PLAN_CELLS = 1 };
enum { CELL_COUNT_BITS = 12 }; /* of a cell's rank */

STATIC_ASSERT(a_count_fits_its_bits, SEGUE_MAX_CELL_SONGS == (1 << CELL_COUNT_BITS) - 1);

static uint32_t songs_in(const struct segue_cell *cell) { return cell->rank & SEGUE_MAX_CELL_SONGS; }

static void restart_sweep(segue_sweep *sweep, const int8_t *target) {
    memset(sweep, 0, offsetof(segue_sweep, budget));
    sweep->target = target;
    sweep->is_ranking_cells = 0;
}

/* Start a sweep of every song, which begins at `from` and wraps round. The target of any sweep is word-aligned, and
 * stays put until the sweep ends. */
static OUTLINE void sweep_everything(segue_library *library, const int8_t *target, uint32_t from) {
    restart_sweep(&library->sweep, target);
    library->sweep.at = from;
    library->sweep.end = library->songs;
    library->sweep.planned = 1;
    library->plan[0].stretch.first = 0;
    library->plan[0].stretch.end = from;
}

/* Does a search of the nearest cells leave any songs unread? */
static int has_far_cells(const segue_library *library) { return library->reach < library->exported; }

/* Start a sweep of the cells nearest the target. In a small library that is every song, beginning at `from`. */
static void sweep_near(segue_library *library, const int8_t *target, uint32_t from) {
    if (!has_far_cells(library)) {
        sweep_everything(library, target, from);
        return;
    }
    restart_sweep(&library->sweep, target);
    library->sweep.is_ranking_cells = 1;
    library->sweep.end = library->cells;
    library->sweep.cell_bound = UINT32_MAX;
    library->sweep.planned = PLAN_CELLS;
    library->plan[PLAN_NEAREST].cell.first = 0;
    library->plan[PLAN_NEAREST].cell.rank = UINT32_MAX;
}

static void plan_cell(segue_library *library, const hit *found) {
    struct segue_cell *cell = &library->plan[library->sweep.planned++].cell;
    uint32_t count = word_at(found->profile + SEGUE_CELL_COUNT) & SEGUE_MAX_CELL_SONGS;
    cell->first = word_at(found->profile + SEGUE_CELL_FIRST) & SEGUE_NO_SONG;
    cell->rank = found->cost << CELL_COUNT_BITS | count;
    if (cell->rank < library->plan[PLAN_NEAREST].cell.rank) library->plan[PLAN_NEAREST].cell = *cell;
}

/* Count the songs in the gaps that a search would read, between the planned cells whose rank is under a limit. Each
 * seek counts as a few more, which keeps out a lone cell of small promise. */
static uint32_t songs_in_gaps(const segue_library *library, uint32_t limit, uint32_t longest_gap) {
    const segue_plan_entry *entry, *end = library->plan + library->sweep.planned;
    uint32_t songs = 0, read_to = 0;
    for (entry = library->plan + PLAN_CELLS; entry != end; entry++) {
        uint32_t gap = entry->cell.first - read_to;
        if (entry->cell.rank >= limit) continue;
        songs += gap <= longest_gap ? gap : longest_gap / 8;
        read_to = entry->cell.first + songs_in(&entry->cell);
    }
    return songs;
}

/* May a search read all of the planned cells whose cost is under this bound, and the gaps up to this length? */
static OUTLINE int fits_the_reach(const segue_library *library, uint32_t bound, uint32_t longest_gap) {
    enum { ONE_CELL = 1 << 24 }; /* one sum counts both: songs in the low 24 bits, and cells above */
    const segue_plan_entry *entry, *end = library->plan + library->sweep.planned;
    uint32_t limit = bound << CELL_COUNT_BITS, total = 0;
    for (entry = library->plan + PLAN_CELLS; entry != end; entry++)
        total += entry->cell.rank < limit ? songs_in(&entry->cell) | ONE_CELL : 0;
    if (total % ONE_CELL > library->reach || total / ONE_CELL > SEGUE_MAX_NEAR_CELLS) return 0;
    return !longest_gap || total % ONE_CELL + songs_in_gaps(library, limit, longest_gap) <= library->reach;
}

/* Keep the nearest cells that fit the reach. Their bound is found bit by bit, which is cheaper than sorting: to
 * one part in 64, or in 512 for format 1. */
static void prune_cells(segue_library *library, uint32_t longest_gap) {
    segue_plan_entry *kept = library->plan + PLAN_CELLS, *entry, *end = library->plan + library->sweep.planned;
    uint32_t bound = 0, precision = library->longest_gap ? 6 : 9, bit;
    for (bit = 1u << (31 - CELL_COUNT_BITS); bit > bound >> precision; bit >>= 1)
        if ((bound | bit) <= library->sweep.cell_bound && fits_the_reach(library, bound | bit, longest_gap))
            bound |= bit;
    for (entry = kept; entry != end; entry++) {
        *kept = *entry; /* and it is overwritten unless it is near: a branch here would be mispredicted often */
        kept += entry->cell.rank >> CELL_COUNT_BITS < bound;
    }
    library->sweep.cell_bound = bound;
    library->sweep.planned = (uint32_t)(kept - library->plan);
    library->sweep.budget -= WORK_PRUNE;
}

/* Move the nearest cell, and what follows it in its stretch, to the front of the plan: that gives a tight bound
 * early. What comes before it goes too, if that is so short that it costs less than a seek. */
static void bring_to_front(struct segue_stretch *front, struct segue_stretch *with_nearest, uint32_t longest_gap) {
    if (front->first - with_nearest->first <= 2 * longest_gap) front->first = with_nearest->first;
    front->end = with_nearest->end;
    with_nearest->end = front->first;
}

/* Rewrite the plan as stretches: the cells, joined where they lie close together, and then the added songs. Where no
 * gaps are read, the nearest cell goes first and alone. */
static void plan_stretches(segue_library *library) {
    const struct segue_cell nearest = library->plan[PLAN_NEAREST].cell;
    segue_plan_entry *front = library->plan, *last = front, *with_nearest = NULL, *entry;
    const segue_plan_entry *end = library->plan + library->sweep.planned;
    uint32_t longest_gap = library->longest_gap;
    front->stretch.end = nearest.first + songs_in(&nearest);
    for (entry = library->plan + PLAN_CELLS; entry != end; entry++) {
        const struct segue_cell cell = entry->cell;
        int is_nearest = cell.first == nearest.first;
        if (is_nearest && !longest_gap) continue;
        if (last == front || cell.first - last->stretch.end > longest_gap) (++last)->stretch.first = cell.first;
        last->stretch.end = cell.first + songs_in(&cell);
        if (is_nearest) with_nearest = last;
    }
    if (with_nearest) bring_to_front(&front->stretch, &with_nearest->stretch, longest_gap);
    last++;
    last->stretch.first = library->exported;
    last->stretch.end = library->songs;
    library->sweep.planned = (uint32_t)(last + 1 - library->plan);
    library->sweep.is_ranking_cells = 0;
}

/* ---- Walking ---- */

/* Bring to hand as many of the next profiles, or cells, as are mapped or fit the buffer. */
static int load_profiles(segue_library *library) {
    segue_sweep *sweep = &library->sweep;
    uint32_t count = sweep->end - sweep->at, offset = SEGUE_CELLS_AT + sweep->at * SEGUE_PROFILE_BYTES;
    int file = in_slot(library, SEGUE_FILE_SONGS);
    if (!sweep->is_ranking_cells) {
        if (sweep->end > library->songs) return SEGUE_ERR_DAMAGED;
        /* Added songs lie apart from each other, in a file of their own. */
        count = sweep->at < library->exported ? least(count, library->exported - sweep->at) : 1;
        file = locate_profile(library, sweep->at, &offset);
    }
    sweep->profiles = mapped(library, file, offset, count * SEGUE_PROFILE_BYTES);
    if (!sweep->profiles) {
        count = least(count, library->buffer_profiles);
        sweep->profiles = (const uint8_t *)library->buffer;
        sweep->budget -= WORK_READ;
        TRY(read_bytes(library, file, offset, library->buffer, count * SEGUE_PROFILE_BYTES));
    }
    sweep->at_hand = count;
    return SEGUE_OK;
}

static INLINE void walk_on(segue_sweep *sweep, uint32_t profiles) {
    sweep->at += profiles;
    sweep->at_hand -= profiles;
    sweep->profiles += profiles * SEGUE_PROFILE_BYTES;
}

/* Walk the profiles at hand as far as the first whose cost is under `bound`. Returns whether there is one. */
static int scan_at_hand(segue_library *library, uint32_t bound, hit *found) {
    segue_sweep *sweep = &library->sweep;
    uint32_t count = least(sweep->at_hand, (uint32_t)sweep->budget);
    uint32_t passed = scan(library, sweep->profiles, count, sweep->target, bound, &found->cost);
    uint32_t hits = passed < count, walked = passed + hits;
    found->song = sweep->at + passed;
    found->profile = sweep->profiles + passed * SEGUE_PROFILE_BYTES;
    library->compared += walked;
    walk_on(sweep, walked);
    sweep->budget -= (int32_t)(walked + hits);
    return (int)hits;
}

/* Go on to the next song whose cost is under `bound`, while the budget lasts. Returns a sweep_status. */
static int sweep_next(segue_library *library, uint32_t bound, hit *found) {
    segue_sweep *sweep = &library->sweep;
    if (library->asleep) return SEGUE_ERR_ASLEEP;
    while (sweep->budget > 0) {
        int is_at_end = sweep->at == sweep->end, is_ranking = sweep->is_ranking_cells;
        if (is_ranking && (is_at_end || sweep->planned == SEGUE_PLAN_ENTRIES)) {
            prune_cells(library, is_at_end ? library->longest_gap : 0); /* the gaps are known only then */
            if (is_at_end) plan_stretches(library);
        } else if (is_at_end) {
            if (sweep->next_stretch == sweep->planned) return SWEEP_FINISHED;
            sweep->at = library->plan[sweep->next_stretch].stretch.first;
            sweep->end = library->plan[sweep->next_stretch].stretch.end;
            sweep->next_stretch++;
        } else if (!sweep->at_hand) {
            TRY(load_profiles(library));
        } else if (scan_at_hand(library, is_ranking ? sweep->cell_bound : bound, found)) {
            if (!is_ranking) return SWEEP_HIT;
            plan_cell(library, found);
        }
    }
    return SWEEP_PAUSED;
}

/* ---- The nearest songs ---- */

enum { MAX_NEAR_COUNT = 50 }; /* the nearest cells are sized for a top ten; longer lists read them all */

/* A song's standing: 24 bits of cost, 24 of its number, and 16 of its hub term. The least is the best, and equal
 * costs go by number. */
typedef uint64_t standing;
enum { STANDING_COST_SHIFT = 40, STANDING_SONG_SHIFT = 16 };

static standing standing_of(const hit *found) {
    return (standing)found->cost << STANDING_COST_SHIFT | (standing)found->song << STANDING_SONG_SHIFT |
           hub_of(found->profile);
}

static uint32_t cost_in(standing song) { return (uint32_t)(song >> STANDING_COST_SHIFT); }

static segue_match as_match(standing song) {
    segue_match match;
    match.song = (uint32_t)(song >> STANDING_SONG_SHIFT) & SEGUE_NO_SONG;
    match.distance = cost_in(song) - (uint32_t)(song & 0xFFFF);
    return match;
}

/* The best standings so far, with the worst on top. The kernel has no memory for a list of any length, so the heap
 * borrows the caller's array of matches, which it touches only through heap_get and heap_set. */
typedef struct {
    segue_match *memory;
    uint32_t size;
} heap;

static INLINE standing heap_get(heap best, uint32_t at) {
    return (standing)best.memory[at].distance << 32 | best.memory[at].song;
}

static INLINE void heap_set(heap best, uint32_t at, standing song) {
    best.memory[at].distance = (uint32_t)(song >> 32);
    best.memory[at].song = (uint32_t)song;
}

static void heap_replace_worst(heap best, standing song) {
    uint32_t at = 0, child;
    while ((child = at * 2 + 1) < best.size) {
        if (child + 1 < best.size) child += heap_get(best, child + 1) > heap_get(best, child);
        if (heap_get(best, child) <= song) break;
        heap_set(best, at, heap_get(best, child));
        at = child;
    }
    heap_set(best, at, song);
}

/* Run a started sweep to its end, and keep the best songs under a bound in the heap. Returns how many it holds. */
static int keep_best(segue_library *library, heap best, uint32_t except, uint32_t bound) {
    uint32_t held = 0;
    hit found;
    int status;
    memset(best.memory, 0xFF, best.size * sizeof *best.memory); /* worse than any song */
    library->sweep.budget = NO_BUDGET_LIMIT;
    while ((status = sweep_next(library, least(cost_in(heap_get(best, 0)) + 1, bound), &found)) == SWEEP_HIT) {
        standing song = standing_of(&found);
        if (found.song == except || song > heap_get(best, 0)) continue;
        heap_replace_worst(best, song);
        if (held < best.size) held++;
    }
    TRY(status);
    return (int)held;
}

/* Empty the heap, which leaves its memory as matches, best first. */
static void sort_into_matches(heap best) {
    while (best.size) {
        standing worst = heap_get(best, 0), last = heap_get(best, --best.size);
        heap_replace_worst(best, last);
        best.memory[best.size] = as_match(worst);
    }
}

int segue_sound_nearest(segue_library *library, const int8_t *sound, uint32_t except, segue_match *matches,
                        uint32_t count, int exact) {
    const int8_t *target = (const int8_t *)library->query;
    uint32_t from = except < library->songs ? except : 0; /* starting among its neighbours gives a tight bound */
    int held = 0;
    heap best;
    best.memory = matches;
    best.size = least(count, library->songs);
    if (!best.size) return 0;
    memmove(library->query, sound, SEGUE_SOUND_BYTES);
    if (!exact && best.size <= MAX_NEAR_COUNT && has_far_cells(library)) {
        sweep_near(library, target, from);
        TRY(held = keep_best(library, best, except, UINT32_MAX));
    }
    if ((uint32_t)held < best.size) { /* the nearest cells held too few, or were not to be used */
        sweep_everything(library, target, from);
        TRY(held = keep_best(library, best, except, UINT32_MAX));
    }
    sort_into_matches(best);
    return held;
}

int segue_song_nearest(segue_library *library, uint32_t song, segue_match *matches, uint32_t count, int exact) {
    TRY(segue_song_profile(library, song, library->query));
    return segue_sound_nearest(library, (const int8_t *)library->query, song, matches, count, exact);
}
