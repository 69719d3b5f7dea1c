/* ---- The pool: the radio's candidates, what each costs under the rules, and the steps that refill it. ---- */

enum {
    MAX_POOL_SONGS = 160,  /* as many as a press can weigh within its budget of instructions */
    FIRST_POOL_SONGS = 10, /* for the first pick: a tight bound abandons most distances early */
    RECENT_SONGS = 256     /* that the radio will not repeat even without marks: about 16 hours */
};
enum { WORK_OFFER = 4, WORK_ADMIT = 18, WORK_APPRAISE = 5 };

typedef struct {
    song_profile profile;
    uint32_t song, cost;
    uint16_t table_stamp;     /* as it was when `points` was worked out */
    uint16_t recency;         /* RECENT_SONGS for the latest song, falling by one a song; 0: not played lately */
    uint16_t version_recency; /* the same, for any version of it */
    uint8_t points;
    uint8_t played_today;
} candidate;

typedef struct {
    uint32_t song, work;
} recent_play;

/* A refill goes through these stages in this order, and stops as soon as it may. */
enum fill_stages { FILL_DONE, FILL_APPRAISE, FILL_NEAR, FILL_EVERYWHERE };

struct segue_radio {
    uint32_t crc; /* of all that follows, when saved */
    segue_library *library;
    segue_settings settings;
    uint32_t songs_crc; /* which export: generations start again when `.segue/` is made anew */

    uint32_t turn;            /* songs begun */
    uint32_t latest;          /* the song begun last, or SEGUE_NO_SONG */
    uint32_t last_played;     /* for judge_next */
    uint32_t awaits_feedback; /* on the latest song */
    uint32_t is_aimed;
    segue_mood mood;
    uint32_t mood_heart; /* how far from the mood the nearest tenth of the songs are */

    uint32_t room;            /* for candidates, in the caller's memory */
    uint32_t count, capacity; /* of the pool */
    uint32_t worst;           /* the place of its costliest candidate, once it is full */
    uint32_t stage;           /* of the refill */
    uint32_t appraised;       /* candidates, in FILL_APPRAISE */
    uint32_t is_fresh;        /* a search has ended since the latest song began */
    uint32_t songs_to_search; /* until the next search; none once the target has leapt */

    song_filter filter;
    song_profile playing;
    uint16_t artists[SEGUE_MAX_GAP], albums[SEGUE_MAX_GAP]; /* ids of the latest songs, the latest first */
    uint32_t spare[2]; /* puts the pool at an offset that ARM adds in one instruction */
    taste taste;
    taste guess;                      /* for a peek; here because it would not fit the stack's budget */
    recent_play recent[RECENT_SONGS]; /* a ring, by turn */
    candidate pool[];
};

/* ---- Costs ----
 *
 * A cost is the rules that a song would break, the gravest highest, above 22 bits of how well it sounds. So the least
 * cost is the best song that breaks the mildest rule. The two gaps have three bits each: how far inside it falls.
 */
enum { ALBUM_SHIFT = 22, ARTIST_SHIFT = 25, TODAY_SHIFT = 28, VERSION_SHIFT = 29, REPEAT_SHIFT = 30, KIND_SHIFT = 31 };
#define BROKEN(shift) ((uint32_t)1 << (shift))
#define NEVER UINT32_MAX

/* In a repeat's cost, nine bits of recency take the place of the milder rules, and of the sound's lowest bit. */
enum { RECENCY_SHIFT = 21 };

static int keeps_every_rule(uint32_t cost) { return cost < BROKEN(ALBUM_SHIFT); }

static enum segue_rules gravest_rule_broken(uint32_t cost) {
    if (cost >= BROKEN(KIND_SHIFT)) return SEGUE_RULE_KIND;
    if (cost >= BROKEN(REPEAT_SHIFT)) return SEGUE_RULE_REPEAT;
    if (cost >= BROKEN(VERSION_SHIFT)) return SEGUE_RULE_VERSION;
    if (cost >= BROKEN(TODAY_SHIFT)) return SEGUE_RULE_TODAY;
    if (cost >= BROKEN(ARTIST_SHIFT)) return SEGUE_RULE_ARTIST;
    return cost >= BROKEN(ALBUM_SHIFT) ? SEGUE_RULE_ALBUM : SEGUE_RULE_NONE;
}

enum { JINGLE_SECONDS = 20, SET_SECONDS = 30 * 60 };

static uint32_t seconds_of(const uint8_t *profile) { return two_bytes_at(profile + SEGUE_PROFILE_SECONDS); }
static uint32_t artist_of(const song_profile *song) { return two_bytes_at(song->bytes + SEGUE_PROFILE_ARTIST); }
static uint32_t album_of(const song_profile *song) { return two_bytes_at(song->bytes + SEGUE_PROFILE_ALBUM); }
static uint32_t work_of(const song_profile *song) { return three_bytes_at(song->bytes + SEGUE_PROFILE_WORK); }

uint32_t segue_profile_kinds(const uint8_t *profile) {
    uint32_t seconds = seconds_of(profile), flags = profile[SEGUE_PROFILE_FLAGS], kinds = 0;
    if (seconds < JINGLE_SECONDS) kinds |= SEGUE_JINGLES;
    if (seconds > SET_SECONDS) kinds |= SEGUE_SETS;
    if (flags & SEGUE_FLAG_CHRISTMAS) kinds |= SEGUE_CHRISTMAS;
    if (flags & SEGUE_FLAG_SPOKEN) kinds |= SEGUE_SPOKEN;
    if (flags & SEGUE_FLAG_CUE_TRACK) kinds |= SEGUE_CUE_TRACKS;
    return kinds;
}

/* How far inside a gap an artist or album would fall: 0 when it keeps the gap, or is unknown. */
static OUTLINE uint32_t crowding(const uint16_t *latest_ids, uint32_t id, uint32_t gap) {
    if (!id) return 0;
    for (gap = least(gap, SEGUE_MAX_GAP); gap && *latest_ids != id; gap--) latest_ids++;
    return gap;
}

static INLINE void push_id(uint16_t *latest_ids, uint32_t id) {
    int i;
    for (i = SEGUE_MAX_GAP - 1; i > 0; i--) latest_ids[i] = latest_ids[i - 1];
    latest_ids[0] = (uint16_t)id;
}

static uint32_t marks_of(const segue_radio *radio, uint32_t song) {
    if (song >= radio->library->songs) return SEGUE_MARK_OUT;
    return radio->settings.marks ? radio->settings.marks[song] : 0;
}

static int stays_out(const segue_radio *radio, uint32_t song, const uint8_t *profile) {
    return is_left_out(&radio->filter, marks_of(radio, song), profile);
}

/* Stars and history move a song by points, each 1/128 of the distance between typical neighbours. */
static uint32_t cost_of_points(const segue_library *library, uint32_t points) { return points * library->scale / 128; }

/* The whole cost of a candidate whose sound costs `cost`, which is under 2^21. */
static uint32_t apply_rules(const segue_radio *radio, const candidate *song, uint32_t cost) {
    const segue_settings *settings = &radio->settings;
    if (stays_out(radio, song->song, song->profile.bytes)) return NEVER;
    cost = least(cost + cost_of_points(radio->library, song->points), BROKEN(ALBUM_SHIFT) - 1);
    if (song->recency || marks_of(radio, song->song) & SEGUE_MARK_PLAYED) {
        /* Spacing is left aside, or a song with no artist would come round again and again. */
        cost = BROKEN(REPEAT_SHIFT) | (uint32_t)song->recency << RECENCY_SHIFT | cost >> 1;
    } else {
        cost |= crowding(radio->albums, album_of(&song->profile), settings->album_gap) << ALBUM_SHIFT;
        cost |= crowding(radio->artists, artist_of(&song->profile), settings->artist_gap) << ARTIST_SHIFT;
        if (song->played_today) cost |= BROKEN(TODAY_SHIFT);
        if (song->version_recency) cost |= BROKEN(VERSION_SHIFT);
    }
    if (segue_profile_kinds(song->profile.bytes) & ~(uint32_t)settings->allow) cost |= BROKEN(KIND_SHIFT);
    return cost;
}

static OUTLINE uint32_t sound_cost(segue_radio *radio, const candidate *song, const taste *heading) {
    uint32_t cost = 0;
    radio->library->compared++;
    scan(radio->library, song->profile.bytes, 1, heading->target, NEVER, &cost);
    return cost;
}

/* ---- What the history and this run say of a candidate ---- */

enum { NEUTRAL_POINTS = 40, LOVE_POINTS = 32, STALE_POINTS = 16, STALE_TICKS = 128, TODAY_TICKS = 8 };

static int remembers(const segue_radio *radio) { return radio->library->history.is_open && !radio->settings.guest; }

/* A number that changes when the history's table does. It is 0 while the radio heeds no history. */
static uint32_t table_stamp(const segue_radio *radio) {
    return remembers(radio) ? (radio->library->history.in_table | 1) & 0xFFFF : 0;
}

static int32_t points_for_stars(const song_profile *song) {
    static const int8_t points[SEGUE_FLAG_STARS + 1] = {0 /* unrated */, 112, 48, 0, -12, -24};
    return points[song->bytes[SEGUE_PROFILE_FLAGS] & SEGUE_FLAG_STARS];
}

/* Work out a candidate's points from its stars and its history. Returns whether it is banned. */
static int recall(segue_radio *radio, candidate *song) {
    segue_opinion opinion = {0, SEGUE_NOTHING, -1, 0};
    int32_t points = NEUTRAL_POINTS + points_for_stars(&song->profile);
    uint32_t ticks_ago;
    if (remembers(radio)) TRY(segue_history_opinion(radio->library, song->song, &opinion));
    ticks_ago = opinion.age < 0 ? UINT32_MAX : (uint32_t)opinion.age;
    points -= opinion.score > 0 ? opinion.score / 4 : opinion.score; /* favourites must not crowd out the rest */
    if (opinion.verdict == SEGUE_LOVED) points -= LOVE_POINTS;
    if (ticks_ago < STALE_TICKS) points += STALE_POINTS;
    song->points = (uint8_t)least(points < 0 ? 0 : (uint32_t)points, UINT8_MAX);
    song->played_today = ticks_ago < TODAY_TICKS;
    song->table_stamp = (uint16_t)table_stamp(radio);
    return opinion.verdict == SEGUE_BANNED;
}

/* Has it been banned since it joined the pool? Reads nothing unless the ban could be in the table by now. */
static int is_banned(segue_radio *radio, const candidate *song) {
    segue_library *library = radio->library;
    segue_opinion opinion;
    if (!remembers(radio)) return 0;
    if (song->table_stamp != table_stamp(radio) && segue_history_opinion(library, song->song, &opinion) == SEGUE_OK)
        return opinion.verdict == SEGUE_BANNED;
    return verdict_of(segue_history_settle(library, song->song, 0)) == SEGUE_BANNED;
}

/* Note a play on a candidate of this work, if it was of that song or of a version of it. */
static INLINE void note_play(candidate *song, uint32_t work, const recent_play *play, uint32_t recency) {
    if (play->song == song->song) song->recency = (uint16_t)recency;
    if (play->work == work && work) song->version_recency = (uint16_t)recency;
}

static OUTLINE void note_recent_plays(const segue_radio *radio, candidate *song) {
    uint32_t work = work_of(&song->profile), age;
    for (age = least(radio->turn, RECENT_SONGS); age; age--) /* the latest last, so that it counts */
        note_play(song, work, &radio->recent[(radio->turn - age) % RECENT_SONGS], RECENT_SONGS + 1 - age);
}

/* ---- Joining and leaving the pool ---- */

static const candidate *find_candidate(const segue_radio *radio, uint32_t song) {
    const candidate *other, *end = radio->pool + radio->count;
    for (other = radio->pool; other != end; other++)
        if (other->song == song) return other;
    return NULL;
}

static void find_worst(segue_radio *radio) {
    const candidate *song, *worst = radio->pool, *end = radio->pool + radio->count;
    for (song = worst; song != end; song++)
        if (song->cost > worst->cost) worst = song;
    radio->worst = (uint32_t)(worst - radio->pool);
}

/* The cost that a song must beat to join. */
static OUTLINE uint32_t entry_cost(const segue_radio *radio) {
    return radio->count < radio->capacity ? NEVER : radio->pool[radio->worst].cost;
}

/* Let a song into the pool, if there is room or it beats the worst there. */
static int offer(segue_radio *radio, const hit *found) {
    segue_sweep *sweep = &radio->library->sweep;
    candidate song;
    int banned;
    sweep->budget -= WORK_OFFER;
    memcpy(&song.profile, found->profile, sizeof song.profile);
    song.song = found->song;
    song.recency = song.version_recency = 0; /* at its very best, before anything is looked up */
    song.points = song.played_today = 0;
    if (apply_rules(radio, &song, found->cost) >= entry_cost(radio)) return SEGUE_OK;
    if (find_candidate(radio, song.song)) return SEGUE_OK;
    sweep->budget -= WORK_ADMIT;
    TRY(banned = recall(radio, &song));
    note_recent_plays(radio, &song);
    song.cost = apply_rules(radio, &song, found->cost);
    if (banned || song.cost >= entry_cost(radio)) return SEGUE_OK;
    radio->pool[radio->count < radio->capacity ? radio->count++ : radio->worst] = song;
    if (radio->count == radio->capacity) find_worst(radio);
    return SEGUE_OK;
}

/* Bring one candidate up to date with the target, the spacing and the history; or drop it. */
static int appraise_next(segue_radio *radio) {
    candidate *song = radio->pool + radio->appraised;
    int banned, points_are_stale = song->played_today || song->table_stamp != table_stamp(radio);
    radio->library->sweep.budget -= WORK_APPRAISE;
    TRY(banned = points_are_stale ? recall(radio, song) : is_banned(radio, song));
    song->cost = apply_rules(radio, song, sound_cost(radio, song, &radio->taste));
    if (banned || song->cost == NEVER) *song = radio->pool[--radio->count];
    else radio->appraised++;
    return SEGUE_OK;
}

/* ---- Refilling ---- */

static int has_song_that_keeps_the_rules(const segue_radio *radio) {
    const candidate *song, *end = radio->pool + radio->count;
    for (song = radio->pool; song != end; song++)
        if (keeps_every_rule(song->cost)) return 1;
    return 0;
}

static OUTLINE void restart_fill(segue_radio *radio) {
    radio->stage = FILL_APPRAISE;
    radio->appraised = 0;
}

/* Go on from a stage that has ended: to the nearest cells if the pool has had its time, and then to every cell if it
 * holds no song that keeps the rules. */
static void next_stage(segue_radio *radio) {
    segue_library *library = radio->library;
    int can_pick = has_song_that_keeps_the_rules(radio);
    library->sweep.budget -= WORK_ADMIT;
    find_worst(radio);
    if (radio->stage == FILL_APPRAISE && can_pick && radio->songs_to_search) {
        radio->stage = FILL_DONE;
    } else if (radio->stage == FILL_APPRAISE) {
        radio->stage = FILL_NEAR;
        sweep_near(library, radio->taste.target, 0);
    } else if (radio->stage == FILL_NEAR && !can_pick && has_far_cells(library)) {
        radio->stage = FILL_EVERYWHERE;
        sweep_everything(library, radio->taste.target, 0);
    } else {
        radio->stage = FILL_DONE;
        radio->is_fresh = 1;
        /* Waking a disk costs battery, so the largest pool serves three songs, and a middling one two. */
        radio->songs_to_search = radio->count == radio->room ? radio->room / 64 + 1 : 0;
    }
}

/* Where a distance is as cheap as SIMD makes it, a hit that is then filtered out is what costs. So from such a hit,
 * pass over the songs at hand that stay out. Steps don't, since they must do the same work on every CPU. */
static INLINE int pass_filtered(segue_radio *radio, const hit *found) {
#if defined(SEGUE_AVX2) || defined(SEGUE_NEON)
    segue_sweep *sweep = &radio->library->sweep;
    const uint8_t *profile = sweep->profiles;
    uint32_t passed = 0;
    if (sweep->budget <= STEP_BUDGET || !stays_out(radio, found->song, found->profile)) return 0;
    for (; passed < sweep->at_hand && stays_out(radio, sweep->at + passed, profile); passed++)
        profile += SEGUE_PROFILE_BYTES;
    walk_on(sweep, passed);
    return 1;
#else
    (void)radio, (void)found;
    return 0;
#endif
}

/* Sweep on to the next song that might join the pool, and offer it. */
static int search_on(segue_radio *radio) {
    /* Love and stars help a song in the pool, but its sound must get it there. */
    uint32_t bound = entry_cost(radio), neutral = cost_of_points(radio->library, NEUTRAL_POINTS);
    hit found;
    int status = sweep_next(radio->library, bound > neutral ? bound - neutral : 0, &found);
    if (status == SWEEP_FINISHED) next_stage(radio);
    return status == SWEEP_HIT && !pass_filtered(radio, &found) ? offer(radio, &found) : status;
}

/* Go on with the refill until it is done, or the budget is spent. */
static int fill_pool(segue_radio *radio, int32_t budget) {
    segue_library *library = radio->library;
    int is_searching = radio->stage > FILL_APPRAISE;
    /* A library has one sweep, which another radio or a search for nearest songs may have taken meanwhile. */
    if (is_searching && library->sweep.target != radio->taste.target) restart_fill(radio);
    library->sweep.budget = budget;
    while (radio->stage != FILL_DONE && library->sweep.budget > 0) {
        if (library->asleep) return SEGUE_ERR_ASLEEP;
        if (radio->stage != FILL_APPRAISE) TRY(search_on(radio));
        else if (radio->appraised < radio->count) TRY(appraise_next(radio));
        else next_stage(radio);
    }
    return SEGUE_OK;
}
