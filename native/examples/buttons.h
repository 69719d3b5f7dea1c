/* A music player with no sound: a line of text for each button, and a line back for each song.
 * player.c runs it on a desktop, and firmware.c on bare metal. */
#ifndef BUTTONS_H
#define BUTTONS_H

#include "segue.h"

/* One more file beside Segue's own, for the radio over a power-off. */
enum { FILE_RADIO = SEGUE_FILES, FILES };

/* The platform supplies these. */
int32_t read_at(void *context, int file, uint32_t offset, void *data, uint32_t size);
int32_t write_at(void *context, int file, uint32_t offset, const void *data, uint32_t size);
int sync_file(void *context, int file, int wait);
void say(const char *text);

/* fatfs.c also has this. */
void close_files(void);

const char *file_name(int file);

/* Each returns 0 when the player is off. */
int power_on(void);
int press(const char *line);

#endif
