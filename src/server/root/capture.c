#include "server/root/capture.h"

#include "server/root/leftovers.h"

#include <fcntl.h>

enum { KEPT_BYTES = 16 << 10 };
/* So that a loop that prints for ever does not fill the disk. */
#define FILE_LIMIT ((size_t)256 << 20)

void capture_init(Capture *capture) {
    *capture = (Capture){.head = g_string_new(""), .tail = g_string_new("")};
}

void capture_clear(Capture *capture) {
    g_string_free(capture->head, TRUE);
    g_string_free(capture->tail, TRUE);
    if (capture->file)
        fclose(capture->file);
    g_free(capture->path);
}

static void save(Capture *capture, const char *data, size_t length) {
    /* After a failure nothing more is written, or the file would have a hole. */
    if (capture->file && !ferror(capture->file))
        capture->saved += fwrite(data, 1, MIN(length, FILE_LIMIT - capture->saved), capture->file);
}

/* Possible only while the head still holds everything. */
static void start_file(Capture *capture) {
    if (capture->file || capture->total > capture->head->len)
        return;
    g_autofree char *path = leftover_path_new("output", ".txt");
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    capture->file = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (!capture->file)
        return;
    setvbuf(capture->file, NULL, _IONBF, 0); /* so that `saved` is true, and a reader sees it all */
    capture->path = g_steal_pointer(&path);
    save(capture, capture->head->str, capture->head->len);
}

void capture_add(Capture *capture, const char *data, size_t length) {
    size_t for_head = MIN(length, KEPT_BYTES - capture->head->len);
    if (for_head < length)
        start_file(capture);
    save(capture, data, length);
    capture->total += length;
    g_string_append_len(capture->head, data, (gssize)for_head);
    g_string_append_len(capture->tail, data + for_head, (gssize)(length - for_head));
    if (capture->tail->len > 2 * (size_t)KEPT_BYTES)
        g_string_erase(capture->tail, 0, (gssize)(capture->tail->len - KEPT_BYTES));
}

static size_t character_start(const GString *text, size_t at) {
    for (int i = 0; i < 3 && at > 0 && ((unsigned char)text->str[at] & 0xC0) == 0x80; i++)
        at--;
    return at;
}

GString *capture_excerpt(Capture *capture, size_t limit) {
    GString *text = g_string_new_len(capture->head->str, (gssize)capture->head->len);
    g_string_append_len(text, capture->tail->str, (gssize)capture->tail->len);
    limit = MIN(limit, KEPT_BYTES);
    if (capture->total <= limit)
        return text;
    start_file(capture);
    size_t from = character_start(text, limit / 2);
    size_t to = character_start(text, text->len - limit / 2);
    size_t n_cut = capture->total - from - (text->len - to);
    g_autofree char *where =
        capture->path ? g_strdup_printf("%s %zu bytes are in %s",
                                        capture->saved == capture->total ? "all" : "the first",
                                        capture->saved, capture->path)
                      : g_strdup("they could not be saved under RETORT_STATE_DIR");
    g_autofree char *note = g_strdup_printf("\n[... %zu bytes cut; %s ...]\n", n_cut, where);
    return g_string_insert(g_string_erase(text, (gssize)from, (gssize)(to - from)), (gssize)from,
                           note);
}
