/* The player on bare metal, over whole sectors.
 *
 * In place of a file system the card holds a tar archive: each file is a sector that gives its name and size,
 * then its own sectors in a row. fatfs.c does the same over FatFs's files.
 */
#include <string.h>

#include "board.h"
#include "buttons.h"

enum { TAR_SIZE_AT = 124, TAR_SIZE_DIGITS = 11 };

static struct {
    uint32_t sector, size;
} files[FILES];

/* For reads and writes of less than a sector. */
static uint8_t window[SECTOR_BYTES];
static uint32_t window_sector = UINT32_MAX;

static int move_window(uint32_t sector) {
    if (sector != window_sector) window_sector = disk_read(0, window, sector, 1) ? UINT32_MAX : sector;
    return sector == window_sector;
}

static int is_named(const uint8_t *entry, const char *name) {
    while (*name && *entry == *name) entry++, name++;
    return *entry == *name;
}

static void mount(void) {
    uint32_t sector = 0;
    while (move_window(sector++) && window[0]) {
        uint32_t size = 0;
        int i;
        for (i = 0; i < TAR_SIZE_DIGITS; i++) size = size * 8 + (window[TAR_SIZE_AT + i] & 7u);
        for (i = 0; i < FILES; i++)
            if (is_named(window, file_name(i))) files[i].sector = sector, files[i].size = size;
        sector += (size + SECTOR_BYTES - 1) / SECTOR_BYTES;
    }
}

/* How much of a transfer to do at once: whole sectors, or a part of one. Segue asks again for the rest. */
static uint32_t piece(int file, uint32_t offset, uint32_t size) {
    uint32_t left = offset < files[file].size ? files[file].size - offset : 0;
    uint32_t in_sector = SECTOR_BYTES - offset % SECTOR_BYTES;
    if (size > left) size = left;
    if (size < in_sector) return size;
    return in_sector < SECTOR_BYTES ? in_sector : size - size % SECTOR_BYTES;
}

int32_t read_at(void *context, int file, uint32_t offset, void *data, uint32_t size) {
    uint32_t sector = files[file].sector + offset / SECTOR_BYTES;
    (void)context;
    if (!(size = piece(file, offset, size))) return 0;
    if (size >= SECTOR_BYTES) return disk_read(0, data, sector, size / SECTOR_BYTES) ? -1 : (int32_t)size;
    if (!move_window(sector)) return -1;
    memcpy(data, window + offset % SECTOR_BYTES, size);
    return (int32_t)size;
}

int32_t write_at(void *context, int file, uint32_t offset, const void *data, uint32_t size) {
    uint32_t sector = files[file].sector + offset / SECTOR_BYTES;
    (void)context;
    if (!(size = piece(file, offset, size))) return -1;
    if (size < SECTOR_BYTES) {
        if (!move_window(sector)) return -1;
        memcpy(window + offset % SECTOR_BYTES, data, size);
        data = window;
    }
    window_sector = UINT32_MAX;
    return disk_write(0, data, sector, (size + SECTOR_BYTES - 1) / SECTOR_BYTES) ? -1 : (int32_t)size;
}

int sync_file(void *context, int file, int wait) {
    (void)context, (void)file, (void)wait;
    return 0; /* disk_write returns only when it is done */
}

/* The three functions that Segue wants from a C library. None is linked. */
void *memmove(void *to, const void *from, size_t size) {
    uint8_t *out = to;
    const uint8_t *in = from;
    if (out < in)
        while (size--) *out++ = *in++;
    else
        while (size--) out[size] = in[size];
    return to;
}

void *memcpy(void *to, const void *from, size_t size) { return memmove(to, from, size); }

void *memset(void *to, int value, size_t size) {
    while (size--) ((uint8_t *)to)[size] = (uint8_t)value;
    return to;
}

void say(const char *text) {
    while (*text) serial_put(*text++);
}

int main(void) {
    static char line[1040];
    mount();
    if (!power_on()) return 1;
    do {
        char *end = line;
        while ((*end = serial_get()) != '\n') end += *end != '\r' && end < line + sizeof line - 1;
        *end = 0;
    } while (press(line));
    return 0;
}
