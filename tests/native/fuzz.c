/* A libFuzzer target for the whole kernel. The input is a script: it damages the export named by SEGUE_FUZZ_EXPORT
 * (sealing it again or not), makes storage short or failing, and makes calls in any order.
 *
 * Beyond what the sanitizers catch, it aborts on a broken promise of segue.h.
 */
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>

#include "exporter.c"

#define REQUIRE(promise) ((promise) ? (void)0 : (fprintf(stderr, "broken: %s\n", #promise), abort()))

enum { MAX_STEPS = 100000, MAX_MARKS = 1 << 16, MAX_LIST = 64 };
enum { HEADER_WORDS = sizeof(file_header) / 4, RECORD_WORDS = sizeof(log_record) / 4 };

static struct file {
    uint8_t *data, *original;
    uint32_t size, whole_size, is_dirty;
} files[SEGUE_FILES];

static const uint8_t *script, *script_end;
static segue_library *library;
static segue_radio_memory *memory;
static segue_radio *radio;
static uint8_t *marks;
static uint32_t library_size, radio_size, slot, playing, shortest, calls_to_failure;
static int32_t failure;

static uint32_t take_bytes(int count) {
    uint32_t value = 0;
    while (count--) value = value << 8 | (script < script_end ? *script++ : 0);
    return value;
}

/* Mostly small numbers, and the edges. */
static uint32_t take_number(void) {
    static const uint32_t edges[] = {SEGUE_NO_SONG,   UINT32_MAX,      INT32_MAX,           1u << 31,
                                     SEGUE_MAX_SONGS, SEGUE_MAX_CELLS, SEGUE_MAX_CELL_SONGS};
    uint32_t kind = take_bytes(1);
    return kind < 224 ? (kind & 3) << 8 | take_bytes(1) : kind < 240 ? edges[kind % COUNT_OF(edges)] : take_bytes(4);
}

static uint32_t take_song(void) { return take_bytes(1) % 2 ? take_number() : playing; }

/* ---- Storage ---- */

static int fails_now(void) {
    REQUIRE(!library->asleep);
    return calls_to_failure && !--calls_to_failure;
}

static uint32_t allowed(int file, uint32_t offset, uint32_t size) {
    REQUIRE(file >= 0 && file < SEGUE_FILES && size);
    return offset < files[file].size ? least(least(size, shortest), files[file].size - offset) : 0;
}

static int32_t read_at(void *context, int file, uint32_t offset, void *data, uint32_t size) {
    (void)context;
    REQUIRE(!__asan_region_is_poisoned(data, size));
    size = allowed(file, offset, size);
    if (fails_now()) return failure;
    if (size) memcpy(data, files[file].data + offset, size);
    return (int32_t)size;
}

static int32_t write_at(void *context, int file, uint32_t offset, const void *data, uint32_t size) {
    (void)context;
    if (file >= SEGUE_FILE_DIARY) REQUIRE(offset >= SEGUE_DIARY_AT); /* a forged header may claim any room */
    else REQUIRE(file / 2 == SEGUE_FILE_HISTORY / 2 && offset + size <= files[file].whole_size);
    size = allowed(file, offset, size);
    if (fails_now()) return failure;
    if (size) memcpy(files[file].data + offset, data, size);
    files[file].is_dirty = 1;
    return (int32_t)size;
}

static int sync_file(void *context, int file, int wait) {
    (void)context, (void)file, (void)wait;
    return fails_now();
}

/* ---- Damage ---- */

static struct file *take_file(void) {
    uint32_t kind = take_bytes(1) % 5 * 2;
    struct file *file = files + (kind < SEGUE_FILE_HEAD ? kind + slot : least(kind, SEGUE_FILE_DIARY));
    file->is_dirty = 1;
    return file;
}

static void put_word(struct file *file, uint32_t offset, uint32_t word) {
    word = swapped(word);
    if (offset + 4 <= file->size) memcpy(file->data + offset, &word, 4);
}

static void forge(struct file *file, uint32_t offset, uint32_t words, uint32_t word, uint32_t value) {
    if (offset + words * 4 > file->size) return;
    put_word(file, offset + word % words * 4, value);
    put_word(file, offset + words * 4 - 4, checksum(0, file->data + offset, words * 4 - 4));
}

static void damage(uint32_t how) {
    struct file *file = take_file();
    uint32_t where = take_bytes(3), value = take_number();
    switch (how) {
    case 0: put_word(file, where % file->whole_size, value); break;
    case 1: put_word(file, SEGUE_CELLS_AT + where % 1400 * 4, value); break; /* among the cells */
    case 2:
        forge(file, 0, HEADER_WORDS, where, value);
        if (where >> 8 & 1) forge(file, SEGUE_HEADER_STRIDE, HEADER_WORDS, where, value);
        break;
    case 3: forge(file, record_at(where >> 8), RECORD_WORDS, where, value ^ take_bytes(1) << 24); break;
    case 4:
        where %= file->size + 1;
        memset(file->data + where, (int)value, least(take_bytes(2), file->size - where));
        break;
    default:
        if (library->maps[file - files].size) break; /* a mapping that is cut off is the caller's fault */
        file->size = where % (file->size + 1);
        ASAN_POISON_MEMORY_REGION(file->data + file->size, file->whole_size - file->size);
    }
}

/* ---- Calls ---- */

static int ok(int status) {
    REQUIRE(status >= SEGUE_ERR_OLDER && *segue_error_text(status));
    return status >= 0;
}

static void drop_marks(void) {
    if (radio) radio->settings.marks = NULL;
    free(marks);
    marks = NULL;
}

static void open_library(void) {
    drop_marks();
    ok(segue_library_open_sized(library, library_size, read_at, NULL));
}

static void read_song(void) {
    segue_song song;
    char path[SEGUE_ADDED_STRIDE];
    uint32_t found;
    if (!ok(segue_song_read(library, take_song(), &song))) return;
    REQUIRE(song.original < library->songs);
    REQUIRE(song.file + strlen(song.file) < (const char *)library->buffer + SEGUE_ADDED_STRIDE);
    strcpy(path, song.path);
    path[0] ^= (char)(take_bytes(1) == 1 && path[0]);
    if (ok(segue_song_find(library, path, &found))) REQUIRE(found < library->songs);
}

static void find_nearest(void) {
    uint32_t song = take_song(), count = take_bytes(1) % MAX_LIST;
    segue_match *matches = malloc(count * sizeof *matches);
    int found = segue_song_nearest(library, song, matches, count, take_bytes(1) % 2);
    REQUIRE(found <= (int)count);
    for (ok(found); found-- > 0;) REQUIRE(matches[found].song < library->songs && matches[found].song != song);
    free(matches);
}

static void call_library(uint32_t call) {
    uint32_t a = take_song(), b = take_bytes(1), steps = 0;
    const struct file *file = files + b % 8 % SEGUE_FILES;
    segue_opinion opinion;
    switch (call) {
    case 0: open_library(); break;
    case 1: ok(segue_history_open(library, b % 8 ? write_at : NULL, b % 16 ? sync_file : NULL)); break;
    case 2: segue_library_map(library, (int)b % 8, file->data, file->size); break;
    case 3: segue_library_time(library, take_number()); break;
    case 4: read_song(); break;
    case 5: find_nearest(); break;
    case 6:
        do ok(segue_history_add(library, a, (int)b % 10));
        while (++steps < b / 5);
        break;
    case 7: ok(segue_history_undo(library)); break;
    case 8:
        while (segue_history_step(library) && b--) REQUIRE(++steps < MAX_STEPS);
        break;
    case 9: ok(segue_history_opinion(library, a, &opinion)); break;
    case 10: library->asleep = b % 2; break;
    case 11: shortest = 16 + b * 4; break;
    default:
        calls_to_failure = b;
        failure = a % 3 ? -(int32_t)(a % 2) : INT32_MAX; /* an error, the end of the file, or a lie */
    }
}

static void require_playable(uint32_t song) {
    REQUIRE(song < library->songs);
    REQUIRE(!radio->settings.marks || !(marks[song] & SEGUE_MARK_OUT));
}

static void mark_songs(uint32_t every) {
    uint32_t song;
    drop_marks();
    if (library->songs > MAX_MARKS) return;
    radio->settings.marks = marks = calloc(library->songs, 1);
    for (song = 0; song < library->songs; song++) marks[song] = song % (every + 1) || !every;
}

static void restore_radio(uint32_t changes) {
    uint32_t size = segue_radio_save(radio), value;
    while (changes--) {
        uint32_t where = take_bytes(2);
        value = take_number();
        memcpy((uint8_t *)memory + (where % 2 ? where / 2 % 160 : where / 2 % (size / 4)) * 4, &value, 4);
    }
    if (take_bytes(1) % 8 && radio->room <= room_in(memory, radio_size)) radio->crc = radio_checksum(radio);
    radio = segue_radio_restore(memory, radio_size, library);
}

static void call_radio(uint32_t call) {
    uint32_t a = take_song(), b = take_bytes(1), songs[4], steps = 0;
    int8_t sound[SEGUE_SOUND_BYTES];
    int made;
    if (!radio || !call) {
        radio = segue_radio_init(memory, radio_size, library, playing = a);
        if (!radio) return;
    }
    switch (call) {
    case 0:
    case 1:
        if (ok(segue_radio_next(radio, &playing))) require_playable(playing);
        break;
    case 2: ok(segue_radio_feedback(radio, a, take_number() * 100, (int)b % 5)); break;
    case 3:
        while (segue_radio_step(radio) && (b == 255 || steps < b % 8)) REQUIRE(++steps < MAX_STEPS);
        break;
    case 4:
        if (ok(segue_radio_peek(radio, songs, songs + 1))) require_playable(songs[0]), require_playable(songs[1]);
        break;
    case 5: ok(segue_radio_play(radio, a)); break;
    case 6: ok(segue_radio_steer(radio, a, (int)b % 10)); break;
    case 7:
        memset(sound, (int)b, sizeof sound);
        segue_radio_aim(radio, sound);
        break;
    case 8:
        made = segue_radio_mix(radio, songs, b % 3);
        for (ok(made); made-- > 0;) require_playable(songs[made]);
        break;
    case 9: mark_songs(b); break;
    case 10: (&radio->settings.variety)[a % 5] = (uint8_t)b; break;
    case 11: ok(segue_radio_filter(radio, (int)b % 5, (int)b / 5 % 5, take_number(), take_number())); break;
    case 12: ok(b & 4 && library->songs <= MAX_MARKS ? segue_radio_fit_mood(radio, b % 4) : segue_radio_mood(radio, b % 4)); break;
    case 13:
        if (b & 4) ok(segue_radio_mark_out(radio, b));
        made = segue_radio_leap(radio, a, b & 8, songs, b % 4);
        for (ok(made); made-- > 0;) require_playable(songs[made]);
        break;
    default: restore_radio(b % 4);
    }
}

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerInitialize(int *count, char ***arguments) {
    int number;
    (void)count, (void)arguments;
    for (number = 0; number < SEGUE_FILES; number++) {
        struct file *file = files + number;
        char path[4096];
        FILE *stream;
        snprintf(path, sizeof path, "%s/%s", getenv("SEGUE_FUZZ_EXPORT"), segue_file_name(number));
        if (!(stream = fopen(path, "rb"))) continue;
        fseek(stream, 0, SEEK_END);
        file->whole_size = (uint32_t)ftell(stream);
        file->data = malloc(file->whole_size);
        file->original = malloc(file->whole_size);
        rewind(stream);
        file->is_dirty = (uint32_t)fread(file->original, file->whole_size, 1, stream);
        fclose(stream);
    }
    slot = !files[SEGUE_FILE_SONGS].whole_size;
    REQUIRE(files[SEGUE_FILE_ADDED + slot].whole_size);
    library = malloc(sizeof *library);
    memory = malloc(sizeof *memory);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct file *file;
    uint32_t setup, count;
    for (file = files; file != files + SEGUE_FILES; file++) {
        if (!file->is_dirty) continue;
        ASAN_UNPOISON_MEMORY_REGION(file->data, file->whole_size);
        memcpy(file->data, file->original, file->size = file->whole_size);
        file->is_dirty = 0;
    }
    script = data, script_end = data + size;
    radio = NULL;
    playing = calls_to_failure = 0;
    shortest = UINT32_MAX;
    setup = take_bytes(1);
    library_size = setup & 16 ? SEGUE_LIBRARY_BYTES(2048) : sizeof *library;
    radio_size = setup & 32 ? SEGUE_RADIO_BYTES(10) : sizeof *memory;
    ASAN_UNPOISON_MEMORY_REGION(library, sizeof *library);
    ASAN_UNPOISON_MEMORY_REGION(memory, sizeof *memory);
    memset(library, 0, sizeof *library);
    ASAN_POISON_MEMORY_REGION((uint8_t *)library + library_size, sizeof *library - library_size);
    ASAN_POISON_MEMORY_REGION((uint8_t *)memory + radio_size, sizeof *memory - radio_size);

    for (count = setup % 4; count; count--) damage(take_bytes(1) % 6);
    open_library();
    if (setup & 4) ok(segue_history_open(library, write_at, sync_file));
    if (setup >> 3 == 31) library->has_avx2 = 0;
    while (script < script_end) {
        uint32_t call = take_bytes(1) % 34;
        if (call < 13) call_library(call);
        else if (call < 28) call_radio(call - 13);
        else damage(call - 28);
    }
    return 0;
}
