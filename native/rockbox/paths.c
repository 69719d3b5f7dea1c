/* ---- Paths as Rockbox spells them. Every buffer here has PATH_BYTES. ---- */

static uint32_t text_length(const char *text) {
    uint32_t length = 0;
    while (text[length]) length++;
    return length;
}

static bool same_text(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return *a == *b;
}

/* Returns false, and adds nothing, if there is no room. */
static bool append_text(char *path, const char *text) {
    uint32_t at = text_length(path), size = text_length(text) + 1;
    if (at + size > PATH_BYTES) return false;
    memcpy(path + at, text, size);
    return true;
}

static bool join_path(char *path, const char *folder, const char *between, const char *name) {
    path[0] = '\0';
    return append_text(path, folder) && append_text(path, between) && append_text(path, name);
}

/* Cut off the last name and its slash. The root is "", which has no parent. */
static bool go_to_parent(char *path) {
    uint32_t at = text_length(path);
    if (!at) return false;
    while (at && path[--at] != '/') continue;
    path[at] = '\0';
    return true;
}

/* One file can be named with its volume, as in "/<microSD0>/Music", or without. */
static const char *without_volume(const char *path) {
    const char *end = path + 1;
    if (path[0] != '/' || path[1] != '<') return path;
    while (*end && *end != '/') end++;
    return end;
}

static int in_lower_case(char letter) { return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter; }

/* What follows `folder` and a slash in `path`, or NULL if it lies elsewhere. */
static const char *path_inside(const char *folder, const char *path) {
    folder = without_volume(folder);
    path = without_volume(path);
    while (*folder && in_lower_case(*folder) == in_lower_case(*path)) folder++, path++;
    return !*folder && *path == '/' ? path + 1 : NULL;
}

/* FAT stores an emoji as two UTF-16 halves. Rockbox 4.0 encodes each by itself, in six bytes where UTF-8 has four:
 *
 *     11101101 1010pppp 10aaaabb 11101101 1011cccc 10dddddd      pppp is the plane less one
 *     11110ppp 10ppaaaa 10bbcccc 10dddddd
 */

/* Copy a path, from either spelling to UTF-8. */
static void join_halves(char *to, const char *path) {
    const uint8_t *from = (const uint8_t *)path;
    while (*from) {
        if (from[0] == 0xED && from[1] >> 4 == 0xA && from[2] && from[3] == 0xED && from[4] >> 4 == 0xB && from[5]) {
            int plane = (from[1] & 15) + 1;
            *to++ = (char)(0xF0 | plane >> 2);
            *to++ = (char)(0x80 | (plane & 3) << 4 | (from[2] >> 2 & 15));
            *to++ = (char)(0x80 | (from[2] & 3) << 4 | (from[4] & 15));
            from += 5;
        }
        *to++ = (char)*from++;
    }
    *to = '\0';
}

/* Respell a path from UTF-8 to halves. False if that changes nothing, or does not fit. */
static bool split_halves(char *path) {
    uint32_t size = text_length(path) + 1, at;
    bool changed = false;
    for (at = 0; at + 4 < size; at++) {
        uint8_t *bytes = (uint8_t *)path + at;
        int plane = (bytes[0] & 7) << 2 | (bytes[1] >> 4 & 3);
        if (bytes[0] < 0xF0) continue;
        if (size + 2 > PATH_BYTES) return false;
        memmove(bytes + 5, bytes + 3, size - at - 3);
        size += 2;
        bytes[4] = (uint8_t)(0xB0 | (bytes[2] & 15));
        bytes[2] = (uint8_t)(0x80 | (bytes[1] & 15) << 2 | (bytes[2] >> 4 & 3));
        bytes[1] = (uint8_t)(0xA0 | ((plane - 1) & 15));
        bytes[0] = bytes[3] = 0xED;
        changed = true;
    }
    return changed;
}
