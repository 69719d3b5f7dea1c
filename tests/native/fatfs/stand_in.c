/* Those calls over stdio, with the working folder as the card, and a player around them. */
#include <string.h>

#include "buttons.h"
#include "ff.h"

static int open_count;

FRESULT f_open(FIL *file, const char *path, BYTE mode) {
    file->stream = fopen(path + 1, mode & FA_WRITE ? "r+b" : "rb");
    if (!file->stream && mode & FA_OPEN_ALWAYS) file->stream = fopen(path + 1, "w+b");
    if (!file->stream) return FR_NO_FILE;
    fseek(file->stream, 0, SEEK_END);
    file->size = (FSIZE_t)ftell(file->stream);
    file->mode = mode;
    open_count++;
    return f_lseek(file, 0);
}

FRESULT f_close(FIL *file) {
    open_count--;
    return fclose(file->stream) ? FR_DISK_ERR : FR_OK;
}

FRESULT f_lseek(FIL *file, FSIZE_t offset) {
    if (offset > file->size && file->mode & FA_WRITE) { /* unlike fseek, it makes the file longer */
        fseek(file->stream, (long)offset - 1, SEEK_SET);
        fputc(0, file->stream);
        file->size = offset;
    }
    return fseek(file->stream, (long)offset, SEEK_SET) ? FR_DISK_ERR : FR_OK;
}

FRESULT f_read(FIL *file, void *data, UINT size, UINT *moved) {
    *moved = (UINT)fread(data, 1, size, file->stream);
    return FR_OK;
}

FRESULT f_write(FIL *file, const void *data, UINT size, UINT *moved) {
    if (!(file->mode & FA_WRITE)) return FR_DENIED;
    *moved = (UINT)fwrite(data, 1, size, file->stream);
    if ((FSIZE_t)ftell(file->stream) > file->size) file->size = (FSIZE_t)ftell(file->stream);
    return FR_OK;
}

FRESULT f_sync(FIL *file) { return fflush(file->stream) ? FR_DISK_ERR : FR_OK; }

void say(const char *text) { fputs(text, stdout); }

int main(void) {
    char line[2048];
    if (power_on())
        do line[fgets(line, sizeof line, stdin) ? strcspn(line, "\n") : 0] = 0;
        while (press(line) && !feof(stdin));
    close_files();
    return open_count;
}
