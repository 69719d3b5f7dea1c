/* Segue's storage over FatFs's file calls. It needs FF_USE_LFN, since `.segue` is no 8.3 name.
 *
 * Mount the card, and then call power_on() and press() of buttons.c. Before USB takes the card, press "quit" and call
 * close_files().
 */
#include <string.h>

#include "buttons.h"
#include "ff.h"

#ifndef EXPORT_FOLDER
#define EXPORT_FOLDER "/Music/.segue/"
#endif

/* Only one slot's files are ever open. A FIL holds a sector, unless FF_FS_TINY is set. */
enum { OPEN_FILES = 6, LONGEST_NAME = 24 };

static struct open_file {
    FIL stream;
    int file, is_open;
} open_files[OPEN_FILES];

static FIL *find_open(int file) {
    int i;
    for (i = 0; i < OPEN_FILES; i++)
        if (open_files[i].is_open && open_files[i].file == file) return &open_files[i].stream;
    return NULL;
}

static FIL *open_stream(int file) {
    char path[sizeof EXPORT_FOLDER + LONGEST_NAME] = EXPORT_FOLDER;
    BYTE mode = FA_READ | FA_WRITE | (file == FILE_RADIO ? FA_OPEN_ALWAYS : FA_OPEN_EXISTING);
    struct open_file *place = open_files;
    FIL *stream = find_open(file);
    if (stream) return stream;
    while (place->is_open)
        if (++place == open_files + OPEN_FILES) return NULL;
    strcat(path, file_name(file));
    /* A locked card still plays: only the writes fail. */
    if (f_open(&place->stream, path, mode) != FR_OK && f_open(&place->stream, path, FA_READ) != FR_OK) return NULL;
    place->file = file;
    place->is_open = 1;
    return &place->stream;
}

/* FatFs refuses a file for good after a disk error, so open it afresh when Segue tries again. */
static int32_t give_up(int file) {
    int i;
    for (i = 0; i < OPEN_FILES; i++) {
        if (!open_files[i].is_open || open_files[i].file != file) continue;
        f_close(&open_files[i].stream);
        open_files[i].is_open = 0;
    }
    return -1;
}

int32_t read_at(void *context, int file, uint32_t offset, void *data, uint32_t size) {
    FIL *stream = open_stream(file);
    UINT moved;
    (void)context;
    if (!stream) return -1;
    if (offset >= f_size(stream)) return 0; /* f_lseek past the end would make the file longer */
    if (f_lseek(stream, offset) != FR_OK || f_read(stream, data, (UINT)size, &moved) != FR_OK) return give_up(file);
    return (int32_t)moved;
}

int32_t write_at(void *context, int file, uint32_t offset, const void *data, uint32_t size) {
    FIL *stream = open_stream(file);
    UINT moved;
    (void)context;
    if (!stream) return -1;
    if (f_lseek(stream, offset) != FR_OK || f_write(stream, data, (UINT)size, &moved) != FR_OK) return give_up(file);
    return (int32_t)moved;
}

int sync_file(void *context, int file, int wait) {
    FIL *stream = find_open(file);
    (void)context, (void)wait; /* FatFs has no way to finish later */
    return stream && f_sync(stream) != FR_OK ? (int)give_up(file) : 0;
}

void close_files(void) {
    int file;
    for (file = 0; file < FILES; file++) give_up(file);
}
