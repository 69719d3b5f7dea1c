/* ---- The smart shuffle's leaps. Each looks only at the unplayed songs that lie round its landing in the file, so a
 * whole shuffle takes time in proportion to n log n. It needs marks, and is not part of what firmware compiles. ---- */

enum {
    LEAP_SONGS = 256,     /* unplayed ones that a leap measures: its landing's cell, and a few on each side */
    LEAP_CANDIDATES = 48  /* the nearest of those, among which there are usually enough artists for a run */
};

static int is_unplayed(const segue_radio *radio, uint32_t song) {
    return !(radio->settings.marks[song] & (SEGUE_MARK_OUT | SEGUE_MARK_PLAYED));
}

enum { BLOCK_SONGS = 8 }; /* whose marks are looked at together, since late in a shuffle nearly all are played */

/* Count the unplayed songs of the block that starts at this one. A last, short block counts as one song. */
static uint32_t unplayed_in_block(const segue_radio *radio, uint32_t first) {
    const uint64_t ones = 0x0101010101010101u;
    uint64_t marks;
    if (radio->library->songs - first < BLOCK_SONGS) return 1;
    memcpy(&marks, radio->settings.marks + first, sizeof marks);
    marks = ~(marks / SEGUE_MARK_OUT | marks / SEGUE_MARK_PLAYED) & ones; /* 1 in the byte of each */
    return (uint32_t)(marks * ones >> 56);                                /* the sum of the bytes */
}

/* Start a sweep of the stretch round a landing. Without cells, songs lie in no order, and it is the whole library. */
static void sweep_round(segue_radio *radio, uint32_t landing, const int8_t *target) {
    segue_library *library = radio->library;
    uint32_t first = landing - landing % BLOCK_SONGS, end = first;
    uint32_t unplayed = 0, wanted = library->cells ? LEAP_SONGS : UINT32_MAX;
    while (unplayed < wanted && (first > 0 || end < library->songs)) {
        if (end < library->songs) {
            unplayed += unplayed_in_block(radio, end);
            end += BLOCK_SONGS;
        }
        if (first > 0) {
            first -= BLOCK_SONGS;
            unplayed += unplayed_in_block(radio, first);
        }
    }
    restart_sweep(&library->sweep, target);
    library->sweep.at = first;
    library->sweep.end = least(end, library->songs);
}

enum { BATCH_SONGS = 64 }; /* that are listed before any is measured, so that their reads from memory overlap */

/* Walk on through the profiles at hand, and list a batch of the unplayed songs. Returns how many. */
static uint32_t list_unplayed(segue_radio *radio, hit *batch) {
    segue_sweep *sweep = &radio->library->sweep;
    uint32_t count = 0;
    while (sweep->at_hand && count <= BATCH_SONGS - BLOCK_SONGS) {
        uint32_t block = least(sweep->at_hand, BLOCK_SONGS), i;
        if (block < BLOCK_SONGS || unplayed_in_block(radio, sweep->at)) {
            for (i = 0; i < block; i++) { /* with no branch, which would be mispredicted half the time */
                batch[count].song = sweep->at + i;
                batch[count].profile = sweep->profiles + i * SEGUE_PROFILE_BYTES;
                count += (uint32_t)is_unplayed(radio, sweep->at + i);
            }
        }
        walk_on(sweep, block);
    }
    return count;
}

/* Keep the nearest unplayed songs of that stretch in the heap. Returns how many it holds. */
static int keep_unplayed(segue_radio *radio, heap best) {
    segue_library *library = radio->library;
    uint32_t held = 0;
    memset(best.memory, 0xFF, best.size * sizeof *best.memory); /* worse than any song */
    while (library->sweep.at != library->sweep.end) {
        hit batch[BATCH_SONGS];
        uint32_t count, i;
        if (!library->sweep.at_hand) TRY(load_profiles(library));
        count = list_unplayed(radio, batch);
        for (i = 0; i < count; i++) {
            PREFETCH(batch[i].profile);
            PREFETCH(batch[i].profile + SEGUE_PROFILE_HUB);
        }
        for (i = 0; i < count; i++) {
            if (scan(library, batch[i].profile, 1, library->sweep.target, cost_in(heap_get(best, 0)), &batch[i].cost))
                continue;
            heap_replace_worst(best, standing_of(&batch[i]));
            if (held < best.size) held++;
        }
    }
    return (int)held;
}

/* Find the best of these songs, which come nearest first, whose cost is under `best->cost`. Returns whether there is
 * one. The history is looked up only for those that could still win. */
static int choose_among(segue_radio *radio, const candidate *songs, uint32_t count, candidate *best) {
    uint32_t neutral = cost_of_points(radio->library, NEUTRAL_POINTS), i;
    int is_found = 0;
    for (i = 0; i < count && songs[i].cost + neutral < best->cost; i++) {
        candidate song;
        int banned;
        if (!is_unplayed(radio, songs[i].song) || apply_rules(radio, &songs[i], songs[i].cost + neutral) >= best->cost)
            continue;
        song = songs[i];
        TRY(banned = recall(radio, &song));
        note_recent_plays(radio, &song);
        song.cost = apply_rules(radio, &song, song.cost);
        if (banned || song.cost >= best->cost) continue;
        *best = song;
        is_found = 1;
    }
    return is_found;
}

int segue_radio_leap(segue_radio *radio, uint32_t landing, int may_bend, uint32_t *songs, uint32_t count) {
    segue_library *library = radio->library;
    segue_match nearest[LEAP_CANDIDATES];
    candidate candidates[LEAP_CANDIDATES];
    heap best = {nearest, LEAP_CANDIDATES};
    uint32_t made, i;
    int held, is_found;
    if (!radio->settings.marks || radio->songs_crc != library->songs_crc) return SEGUE_ERR_ARGUMENT;
    TRY(segue_song_profile(library, landing, library->query));
    sweep_round(radio, landing, (const int8_t *)library->query);
    TRY(held = keep_unplayed(radio, best));
    sort_into_matches(best);
    memset(candidates, 0, sizeof candidates);
    for (i = 0; i < (uint32_t)held; i++) {
        TRY(segue_song_profile(library, nearest[i].song, &candidates[i].profile));
        candidates[i].song = nearest[i].song;
        candidates[i].cost = nearest[i].distance + hub_of(candidates[i].profile.bytes);
    }
    for (made = 0; made < count; made++) {
        candidate next;
        next.cost = BROKEN(may_bend ? REPEAT_SHIFT : ALBUM_SHIFT);
        TRY(is_found = choose_among(radio, candidates, (uint32_t)held, &next));
        if (!is_found) break;
        songs[made] = take(radio, &next);
    }
    return (int)made;
}
