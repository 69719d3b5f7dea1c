/* A stand-in for the few calls of FatFs that the example makes, with their documented behaviour. */
#include <stdint.h>
#include <stdio.h>

typedef unsigned char BYTE;
typedef unsigned int UINT;
typedef uint32_t FSIZE_t;
typedef enum { FR_OK, FR_DISK_ERR, FR_NO_FILE, FR_DENIED } FRESULT;
enum { FA_OPEN_EXISTING = 0, FA_READ = 1, FA_WRITE = 2, FA_OPEN_ALWAYS = 16 };

typedef struct {
    FILE *stream;
    FSIZE_t size;
    BYTE mode;
} FIL;

#define f_size(file) ((file)->size)
FRESULT f_open(FIL *file, const char *path, BYTE mode);
FRESULT f_close(FIL *file);
FRESULT f_lseek(FIL *file, FSIZE_t offset);
FRESULT f_read(FIL *file, void *data, UINT size, UINT *moved);
FRESULT f_write(FIL *file, const void *data, UINT size, UINT *moved);
FRESULT f_sync(FIL *file);
