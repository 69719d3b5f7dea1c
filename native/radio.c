/* ---- The radio: picking from the pool, and what each button does. ---- */

enum { DEFAULT_VARIETY = 32, DEFAULT_ARTIST_GAP = 3, DEFAULT_ALBUM_GAP = 5 };

/* The header's sizes hold on every CPU, so that the same memory gives the same songs. */
STATIC_ASSERT(a_radio_fits_its_bytes, offsetof(segue_radio, pool) <= SEGUE_RADIO_BASE_BYTES);
STATIC_ASSERT(a_candidate_fits_its_bytes, sizeof(candidate) == SEGUE_CANDIDATE_BYTES);
STATIC_ASSERT(the_largest_pool_fits, SEGUE_RADIO_BYTES(MAX_POOL_SONGS) <= sizeof(segue_radio_memory));

/* ---- Picking ---- */

/* A candidate and its cost, luck included. The cost is NEVER when there is no candidate. */
typedef struct {
    const candidate *song;
    uint32_t cost;
} pick;

/* Sixteen random bits, fixed by the setting, the turn and the song: a peek draws what the pick will. */
static OUTLINE uint32_t draw(const segue_radio *radio, uint32_t song) {
    uint32_t bits = (radio->settings.random * 0x2C1B3C6Du + radio->turn) * 0x9E3779B1u + song;
    bits = (bits ^ bits >> 16) * 0x85EBCA6Bu;
    return (bits ^ bits >> 13) * 0xC2B2AE35u >> 16;
}

/* Find the pool's best candidate for a taste. */
static void choose(segue_radio *radio, const taste *heading, pick *best) {
    uint32_t most_luck = radio->settings.variety * radio->library->scale / 256;
    const candidate *song, *end = radio->pool + radio->count;
    best->song = NULL;
    best->cost = NEVER;
    for (song = radio->pool; song != end; song++) {
        uint32_t luck = draw(radio, song->song) * most_luck >> 16;
        uint32_t cost = apply_rules(radio, song, sound_cost(radio, song, heading) + luck);
        if (cost >= best->cost || is_banned(radio, song)) continue;
        best->song = song;
        best->cost = cost;
    }
}

/* The same, but search first if the pool is out of date and would have to break a rule. */
static int choose_or_search(segue_radio *radio, const taste *heading, pick *best) {
    int status;
    choose(radio, heading, best);
    if (keeps_every_rule(best->cost) || (best->song && radio->is_fresh)) return SEGUE_OK;
    radio->songs_to_search = 0;
    if (radio->stage == FILL_DONE) restart_fill(radio);
    status = fill_pool(radio, NO_BUDGET_LIMIT);
    choose(radio, heading, best);
    if (best->song) return SEGUE_OK; /* even if storage failed, or sleeps */
    return status < 0 ? status : SEGUE_ERR_EMPTY;
}

/* Note that the song whose profile is in `playing` begins. */
static void begin(segue_radio *radio, uint32_t song) {
    recent_play *play = &radio->recent[radio->turn++ % RECENT_SONGS];
    candidate *other, *end = radio->pool + radio->count;
    play->song = radio->latest = song;
    play->work = work_of(&radio->playing);
    push_id(radio->artists, artist_of(&radio->playing));
    push_id(radio->albums, album_of(&radio->playing));
    if (radio->settings.marks) radio->settings.marks[song] |= SEGUE_MARK_PLAYED;
    for (other = radio->pool; other != end; other++) {
        if (other->recency) other->recency--;
        if (other->version_recency) other->version_recency--;
        note_play(other, work_of(&other->profile), play, RECENT_SONGS);
        if (other->song == song) other->played_today = 1; /* so that its points are worked out afresh */
    }
    if (radio->count) radio->capacity = radio->room;
    if (radio->songs_to_search) radio->songs_to_search--;
    radio->is_fresh = 0;
    radio->awaits_feedback = 1;
    restart_fill(radio);
}

/* Begin a candidate, and return its song. */
static OUTLINE uint32_t take(segue_radio *radio, const candidate *song) {
    radio->playing = song->profile;
    begin(radio, song->song);
    return radio->latest;
}

/* ---- Starting, and setting a course ---- */

/* How many candidates a radio can hold in this memory: 0 if it will not do. */
static uint32_t room_in(const void *memory, size_t size) {
    if (size < SEGUE_RADIO_BYTES(FIRST_POOL_SONGS) || !memory || !is_aligned(memory)) return 0;
    if (size >= SEGUE_RADIO_BYTES(MAX_POOL_SONGS)) return MAX_POOL_SONGS;
    return divide((uint32_t)size - SEGUE_RADIO_BASE_BYTES, sizeof(candidate));
}

static uint32_t size_of_radio(uint32_t room) {
    return (uint32_t)(offsetof(segue_radio, pool) + room * sizeof(candidate));
}

static int start_radio(segue_radio *radio, uint32_t room, segue_library *library, uint32_t seed) {
    if (!room) return SEGUE_ERR_MEMORY;
    if (!library->songs) return SEGUE_ERR_ARGUMENT; /* it did not open */
    memset(radio, 0, size_of_radio(room));
    radio->room = room;
    radio->library = library;
    radio->songs_crc = library->songs_crc;
    radio->latest = radio->last_played = SEGUE_NO_SONG;
    radio->capacity = FIRST_POOL_SONGS;
    radio->settings.variety = DEFAULT_VARIETY;
    radio->settings.artist_gap = DEFAULT_ARTIST_GAP;
    radio->settings.album_gap = DEFAULT_ALBUM_GAP;
    if (seed == SEGUE_NO_SONG) return SEGUE_OK;
    TRY(segue_radio_play(radio, seed));
    radio->settings.allow = (uint8_t)segue_profile_kinds(radio->playing.bytes);
    segue_radio_aim(radio, radio->playing.sound);
    return SEGUE_OK;
}

segue_radio *segue_radio_init(void *memory, size_t size, segue_library *library, uint32_t seed) {
    int status = start_radio((segue_radio *)memory, room_in(memory, size), library, seed);
    if (status == SEGUE_OK) return (segue_radio *)memory;
    library->error = status;
    return NULL;
}

segue_settings *segue_radio_settings(segue_radio *radio) { return &radio->settings; }

/* Drop the candidates, since the taste has started afresh. */
static OUTLINE void take_aim(segue_radio *radio) {
    radio->is_aimed = 1;
    radio->is_fresh = 0;
    radio->count = 0;
    radio->capacity = FIRST_POOL_SONGS;
    restart_fill(radio);
}

void segue_radio_aim(segue_radio *radio, const int8_t *sound) {
    taste_start(&radio->taste, sound);
    take_aim(radio);
}

enum { MOST_DRAWS = 64 }; /* which miss a tenth of the library once in 800 times */

/* Head for a song drawn at random: one that may play and is at the heart of the mood, or else the nearest to that. */
static OUTLINE int aim_at_random(segue_radio *radio) {
    uint32_t near_enough = radio->mood ? radio->mood_heart : UINT8_MAX, nearest = UINT32_MAX, attempt;
    for (attempt = 0; attempt < MOST_DRAWS && nearest > near_enough; attempt++) {
        uint64_t share_q32 = draw(radio, 2 * attempt) << 16 | draw(radio, 2 * attempt + 1);
        uint32_t song = (uint32_t)(share_q32 * radio->library->songs >> 32), from_mood = BYTE_VALUES;
        song_profile profile;
        TRY(segue_song_profile(radio->library, song, &profile));
        if (!stays_out(radio, song, profile.bytes)) from_mood = distance_from_mood(radio->mood, profile.bytes);
        if (from_mood >= nearest) continue;
        nearest = from_mood;
        taste_start(&radio->taste, profile.sound);
    }
    take_aim(radio);
    return SEGUE_OK;
}

/* Check that the radio's song numbers still hold, and give it somewhere to head for if it has had no seed. */
static int get_ready(segue_radio *radio) {
    if (radio->songs_crc != radio->library->songs_crc) return SEGUE_ERR_ARGUMENT;
    return radio->is_aimed ? SEGUE_OK : aim_at_random(radio);
}

/* ---- Filters ---- */

int segue_radio_filter(segue_radio *radio, segue_trait trait, segue_choice choice, uint32_t first, uint32_t last) {
    TRY(change_filter(radio->library, &radio->filter, trait, choice, first, last));
    if (trait == SEGUE_ENERGY) radio->mood = SEGUE_ANY_MOOD;
    radio->is_fresh = radio->songs_to_search = 0;
    restart_fill(radio);
    return SEGUE_OK;
}

/* Keep to a mood. The lowest byte of `limits` is how far from it a song may be, and the next, how far a start may. */
static int keep_to_mood(segue_radio *radio, segue_mood mood, uint32_t limits) {
    uint32_t distance = limits & 0xFF, first = mood == SEGUE_CALM ? 0 : BYTE_VALUES - 1 - distance;
    if (mood < SEGUE_ANY_MOOD || mood > SEGUE_LIVELY) return SEGUE_ERR_ARGUMENT;
    TRY(segue_radio_filter(radio, SEGUE_ENERGY, mood ? SEGUE_ONLY : SEGUE_ANY, first, first + distance));
    radio->mood = mood;
    radio->mood_heart = limits >> 8 & 0xFF;
    return SEGUE_OK;
}

int segue_radio_mood(segue_radio *radio, segue_mood mood) {
    uint32_t both = radio->library->moods;
    return keep_to_mood(radio, mood, mood == SEGUE_CALM ? both : both >> 16);
}

/* ---- The buttons ---- */

static int pick_next(segue_radio *radio, pick *best) {
    TRY(get_ready(radio));
    TRY(choose_or_search(radio, &radio->taste, best));
    radio->settings.relaxed = (uint8_t)gravest_rule_broken(best->cost);
    return SEGUE_OK;
}

int segue_radio_next(segue_radio *radio, uint32_t *song) {
    pick best;
    TRY(pick_next(radio, &best));
    *song = take(radio, best.song);
    return SEGUE_OK;
}

/* Find what would be picked if the latest song ended at once, and in this way. */
static int peek_after(segue_radio *radio, segue_ending ending, uint32_t *song) {
    const uint32_t any_duration_ms = 60000;
    uint32_t last_played = radio->last_played;
    segue_reaction reaction = judge_next(&last_played, radio->latest, any_duration_ms, 0, ending);
    pick best;
    radio->guess = radio->taste;
    if (radio->awaits_feedback) taste_learn(&radio->guess, radio->playing.sound, reaction);
    TRY(choose_or_search(radio, &radio->guess, &best));
    *song = best.song->song;
    return SEGUE_OK;
}

int segue_radio_peek(segue_radio *radio, uint32_t *if_played, uint32_t *if_skipped) {
    TRY(get_ready(radio));
    TRY(peek_after(radio, SEGUE_FINISHED, if_played));
    return peek_after(radio, SEGUE_SKIPPED, if_skipped);
}

/* Copy out a song's profile: from memory if it is the latest song or a candidate, and else from storage. */
static int fetch_profile(segue_radio *radio, uint32_t song, song_profile *profile) {
    const candidate *known;
    if (song >= radio->library->songs) return SEGUE_ERR_NO_SONG;
    if (song == radio->latest) *profile = radio->playing;
    else if ((known = find_candidate(radio, song)) != NULL) *profile = known->profile;
    else return segue_song_profile(radio->library, song, profile);
    return SEGUE_OK;
}

int segue_radio_play(segue_radio *radio, uint32_t song) {
    song_profile profile;
    TRY(fetch_profile(radio, song, &profile));
    radio->playing = profile;
    begin(radio, song);
    return SEGUE_OK;
}

static OUTLINE void change_course(segue_radio *radio, const song_profile *song, segue_reaction reaction) {
    int is_strong = reaction > SEGUE_PLAYED, settings_changed = reaction == SEGUE_NOTHING;
    taste_learn(&radio->taste, song->sound, reaction);
    if (is_strong || settings_changed || is_restless(&radio->taste)) radio->songs_to_search = 0;
    restart_fill(radio);
}

OUTLINE int segue_radio_steer(segue_radio *radio, uint32_t song, segue_reaction reaction) {
    song_profile profile;
    if (!is_reaction(reaction)) return SEGUE_ERR_ARGUMENT;
    TRY(get_ready(radio));
    TRY(fetch_profile(radio, song, &profile));
    change_course(radio, &profile, reaction);
    return SEGUE_OK;
}

segue_reaction segue_radio_feedback(segue_radio *radio, uint32_t song, uint32_t played_ms, segue_ending ending) {
    song_profile profile;
    segue_reaction reaction;
    TRY(fetch_profile(radio, song, &profile));
    TRY(get_ready(radio));
    TRY(reaction = judge_next(&radio->last_played, song, seconds_of(profile.bytes) * 1000, played_ms, ending));
    change_course(radio, &profile, reaction);
    if (song == radio->latest) radio->awaits_feedback = 0;
    if (remembers(radio) && radio->library->write) TRY(segue_history_add(radio->library, song, reaction));
    return reaction;
}

/* ---- Background work ---- */

int segue_radio_fill(segue_radio *radio) {
    int status;
    if (radio->library->asleep) return 0;
    status = get_ready(radio);
    if (status == SEGUE_OK) status = fill_pool(radio, STEP_BUDGET);
    if (status == SEGUE_OK) return radio->stage != FILL_DONE;
    radio->library->error = status;
    return 0;
}

int segue_radio_step(segue_radio *radio) { return segue_history_step(radio->library) || segue_radio_fill(radio); }

/* ---- Mixes ---- */

enum { MIX_SKIPS = 8 }; /* of the history's latest, that a mix leans away from */

/* Is it an early skip that has not faded, of a song that has not made up for it since? */
static int is_standing_skip(const segue_library *library, const segue_event *event) {
    uint32_t now = library->history.tick;
    return reaction_of(event) == SEGUE_EARLY_SKIP && ticks_between(event->tick, now) < SEGUE_HALF_LIFE_TICKS &&
           score_of(segue_history_settle(library, song_of(event), 0), now) < 0;
}

/* Count each of the latest standing skips as a late skip in this run. */
static int lean_from_skips(segue_radio *radio) {
    const segue_library *library = radio->library;
    uint32_t before = remembers(radio) ? library->history.count : 0, leant = 0;
    while (before && leant < MIX_SKIPS) {
        const segue_event *event = &library->events[--before];
        if (song_of(event) == SEGUE_NO_SONG) break; /* all that came earlier is forgotten */
        if (!is_standing_skip(library, event)) continue;
        TRY(segue_radio_steer(radio, song_of(event), SEGUE_LATE_SKIP));
        leant++;
    }
    return SEGUE_OK;
}

int segue_radio_mix(segue_radio *radio, uint32_t *songs, uint32_t count) {
    uint32_t made;
    TRY(get_ready(radio));
    if (!radio->taste.has_skipped) TRY(lean_from_skips(radio));
    for (made = 0; made < count; made++) {
        pick best;
        TRY(fill_pool(radio, NO_BUDGET_LIMIT));
        TRY(pick_next(radio, &best));
        if (radio->settings.relaxed == SEGUE_RULE_KIND && radio->turn == 0 && !(best.cost & BROKEN(REPEAT_SHIFT))) {
            /* There is no other kind to open with. A library of nothing but short songs still makes a mix. */
            radio->settings.allow |= (uint8_t)segue_profile_kinds(best.song->profile.bytes);
        } else if (radio->settings.relaxed >= SEGUE_RULE_VERSION) {
            break;
        }
        songs[made] = take(radio, best.song);
    }
    return (int)made;
}

/* ---- Over a power-off ---- */

static uint32_t radio_checksum(const segue_radio *radio) {
    uint32_t size = size_of_radio(radio->room);
    return checksum(0, (const uint8_t *)radio + sizeof radio->crc, size - (uint32_t)sizeof radio->crc);
}

uint32_t segue_radio_save(segue_radio *radio) {
    radio->crc = radio_checksum(radio);
    return size_of_radio(radio->room);
}

segue_radio *segue_radio_restore(void *memory, size_t size, segue_library *library) {
    segue_radio *radio = (segue_radio *)memory;
    uint32_t room = room_in(memory, size);
    if (!room || radio->room < FIRST_POOL_SONGS || radio->room > room) return NULL;
    if (radio->crc != radio_checksum(radio)) return NULL;
    if (!library->songs || radio->songs_crc != library->songs_crc) return NULL;
    if (radio->capacity == 0 || radio->capacity > radio->room || radio->count > radio->capacity) return NULL;
    radio->library = library;
    radio->settings.marks = NULL;
    radio->worst = 0;
    if (radio->stage != FILL_DONE) restart_fill(radio); /* its sweep was in the library */
    return radio;
}
