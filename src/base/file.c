#include "base/file.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static GString *read_range(int fd, off_t start, size_t length) {
    GString *text = g_string_set_size(g_string_sized_new(length), length);
    size_t filled = 0;
    ssize_t count = 0;
    while (filled < length &&
           (count = pread(fd, text->str + filled, length - filled, start + (off_t)filled)) > 0)
        filled += (size_t)count;
    if (count < 0) {
        g_string_free(text, TRUE);
        return NULL;
    }
    return g_string_truncate(text, filled);
}

static bool refuse_size(const char *path, Error *error) {
    return fail(error, ERROR_INPUT, "give one structure, not a whole trajectory",
                "%s is larger than the limit of 1 GiB", path);
}

/* A descriptor, or -1. */
static int open_regular(const char *path, size_t *size, Error *error) {
    /* O_NONBLOCK, or opening a named pipe would wait for ever. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat info = {0};
    bool ok = ((fd >= 0 && fstat(fd, &info) == 0) || fail_errno(error, "read", path)) &&
              (S_ISREG(info.st_mode) || fail(error, ERROR_INPUT, "name an ordinary file",
                                             "%s is a directory or device", path)) &&
              ((size_t)info.st_size <= FILE_MAX_BYTES || refuse_size(path, error));
    *size = (size_t)info.st_size;
    if (!ok && fd >= 0)
        close(fd);
    return ok ? fd : -1;
}

GString *file_read(const char *path, Error *error) {
    size_t size = 0;
    int fd = open_regular(path, &size, error);
    if (fd < 0)
        return NULL;
    GString *bytes = read_range(fd, 0, size);
    if (!bytes)
        error_set_errno(error, "read", path);
    close(fd);
    return bytes;
}

GString *file_read_decompressed(const char *path, Error *error) {
    enum { BLOCK = 1 << 18 };
    size_t size = 0;
    int fd = open_regular(path, &size, error);
    if (fd < 0)
        return NULL;
    gzFile stream = gzdopen(fd, "r");
    g_autoptr(GString) bytes = g_string_sized_new(size + BLOCK);
    int status = Z_OK;
    for (int count = 1; count > 0 && status == Z_OK && bytes->len <= FILE_MAX_BYTES;) {
        size_t filled = bytes->len;
        count = gzread(stream, g_string_set_size(bytes, filled + BLOCK)->str + filled, BLOCK);
        g_string_truncate(bytes, filled + (size_t)MAX(count, 0));
        gzerror(stream, &status); /* now, for the next read forgets that the file was cut short */
    }
    bool ok = (status != Z_ERRNO || fail_errno(error, "read", path)) &&
              (status == Z_OK || fail(error, ERROR_INPUT, "copy or download it again",
                                      "%s is a gzip file that is damaged or cut short", path)) &&
              (bytes->len <= FILE_MAX_BYTES || refuse_size(path, error));
    gzclose(stream);
    return ok ? g_steal_pointer(&bytes) : NULL;
}

bool file_decode_text(GString *bytes, const char *path, Error *error) {
    /* PowerShell's > and a spreadsheet's "Unicode text" write UTF-16, behind its mark. */
    if (g_str_has_prefix(bytes->str, "\xFF\xFE") || g_str_has_prefix(bytes->str, "\xFE\xFF")) {
        gsize length = 0;
        g_autofree char *text =
            g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16", NULL, &length, NULL);
        if (text)
            g_string_append_len(g_string_truncate(bytes, 0), text, (gssize)length);
    }
    text_make_spaces_plain(bytes);
    return !memchr(bytes->str, '\0', bytes->len) ||
           fail(error, ERROR_INPUT, "save it as plain text, which may be compressed with gzip",
                "%s is not plain text, but binary", path);
}

GString *file_read_text(const char *path, Error *error) {
    g_autoptr(GString) text = file_read_decompressed(path, error);
    return text && file_decode_text(text, path, error) ? g_steal_pointer(&text) : NULL;
}

GString *descriptor_read_tail(int fd, size_t limit) {
    off_t size = MAX(lseek(fd, 0, SEEK_END), 0);
    size_t length = MIN((size_t)size, limit);
    GString *text = read_range(fd, size - (off_t)length, length);
    return text ? text : g_string_new("");
}

GString *file_read_tail(const char *path, size_t limit) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return g_string_new("");
    GString *text = descriptor_read_tail(fd, limit);
    close(fd);
    return text;
}
