#include "server/root/journal.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define KEPT_SECONDS (90 * 24 * 3600.0)
#define SUFFIX ".jsonl"
enum { FORMAT = 1, PREFIX_DIGITS = 32, ID_DIGITS = 8 };

struct Journal {
    char *prefix, *path;
    int fd;
    GString *unwritten;
    bool is_resumed;
};

typedef struct {
    char *path;
    struct timespec modified;
} Candidate;

static char *prefix_of(JournalOwner owner) {
    g_autofree char *directory = g_get_current_dir();
    g_autofree char *real = realpath(directory, NULL);
    g_autofree char *key =
        g_strconcat(real ? real : directory, "\n", owner.is_handle ? owner.name : "", NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_strndup(hash, PREFIX_DIGITS);
}

/* A disk without locks lets anyone. */
static bool lock(int fd) {
    return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

static bool is_free(const char *path) {
    int fd = open(path, O_RDWR | O_CLOEXEC);
    bool could_lock = fd >= 0 && lock(fd);
    if (fd >= 0)
        close(fd);
    return could_lock;
}

static void clear_candidate(void *candidate) {
    g_free(((Candidate *)candidate)->path);
}

static int newest_first(const void *a, const void *b) {
    struct timespec x = ((const Candidate *)a)->modified, y = ((const Candidate *)b)->modified;
    return x.tv_sec != y.tv_sec ? (x.tv_sec < y.tv_sec ? 1 : -1) : (int)(y.tv_nsec - x.tv_nsec);
}

static GArray *list_files(const char *folder, const char *prefix) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_array_set_clear_func(found, clear_candidate);
    g_autoptr(GDir) listing = folder ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat info;
        if (g_str_has_prefix(name, prefix) && g_str_has_suffix(name, SUFFIX) &&
            stat(path, &info) == 0)
            g_array_append_vals(found, &(Candidate){g_steal_pointer(&path), info.st_mtim}, 1);
    }
    g_array_sort(found, newest_first);
    return found;
}

static void prune(const char *folder) {
    g_autoptr(GArray) files = list_files(folder, "");
    for (guint i = 0; i < files->len; i++) {
        const Candidate *file = &g_array_index(files, Candidate, i);
        if (difftime(time(NULL), file->modified.tv_sec) > KEPT_SECONDS && is_free(file->path))
            unlink(file->path);
    }
}

Journal *journal_new(JournalOwner owner) {
    Journal *journal = g_new(Journal, 1);
    *journal = (Journal){.prefix = prefix_of(owner), .fd = -1, .unwritten = g_string_new("")};
    g_autofree char *directory = g_get_current_dir();
    journal_add(journal,
                json_pack("{s:i, s:o, s:s*}", "format", FORMAT, "directory", json_text(directory),
                          "session", owner.is_handle ? NULL : owner.name));
    return journal;
}

Journal *journal_resume(const char *path, Error *error) {
    g_autoptr(Journal) journal = g_new(Journal, 1);
    /* The line break ends a line that a kill has cut short. */
    *journal = (Journal){.path = g_strdup(path),
                         .fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC),
                         .unwritten = g_string_new("\n"),
                         .is_resumed = true};
    if (journal->fd >= 0 && lock(journal->fd))
        return g_steal_pointer(&journal);
    error_set_errno(error, "take over the journal", path);
    return NULL;
}

void journal_free(Journal *journal) {
    if (!journal)
        return;
    if (journal->fd >= 0)
        close(journal->fd);
    g_string_free(journal->unwritten, TRUE);
    g_free(journal->prefix);
    g_free(journal->path);
    g_free(journal);
}

void journal_add(Journal *journal, json_t *line) {
    g_autoptr(GString) text = json_to_line(line);
    g_string_append_len(journal->unwritten, text->str, (gssize)text->len);
    g_string_append_c(journal->unwritten, '\n');
    json_decref(line);
}

/* Where the state directory cannot be made, as on some batch nodes, undo and export still work. */
static bool create(Journal *journal, Error *error) {
    g_autofree char *folder = path_state_directory("journals", error);
    g_autofree char *id = g_uuid_string_random();
    g_autofree char *path = g_strdup_printf("%s/%s-%.*s" SUFFIX, folder ? folder : g_get_tmp_dir(),
                                            journal->prefix, ID_DIGITS, id);
    prune(folder);
    journal->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    if (journal->fd < 0)
        return fail_errno(error, "create the journal", path);
    lock(journal->fd);
    journal->path = g_steal_pointer(&path);
    return true;
}

bool journal_flush(Journal *journal, Error *error) {
    if (journal->fd < 0 && !create(journal, error))
        return false;
    while (journal->unwritten->len) {
        ssize_t n = write(journal->fd, journal->unwritten->str, journal->unwritten->len);
        if (n < 0)
            return fail_errno(error, "write the journal", journal->path);
        g_string_erase(journal->unwritten, 0, n);
    }
    return true;
}

const char *journal_path(const Journal *journal) {
    return journal ? journal->path : NULL;
}

bool journal_is_resumed(const Journal *journal) {
    return journal && journal->is_resumed;
}

static void mark_undone(const json_t *entries, const json_t *numbers) {
    for (size_t i = 0; i < json_array_size(numbers); i++)
        for (size_t k = 0; k < json_array_size(entries); k++)
            if (json_equal(json_object_get(json_array_get(entries, k), "cell"),
                           json_array_get(numbers, i)))
                json_object_set_new(json_array_get(entries, k), "undone", json_true());
}

json_t *journal_read(const char *path) {
    json_t *entries = json_array();
    FILE *file = path ? fopen(path, "re") : NULL;
    g_autofree char *text = NULL;
    size_t capacity = 0;
    for (ssize_t length; file && (length = getline(&text, &capacity, file)) > 0;) {
        json_auto_t *line = json_loadb(text, (size_t)length, JSON_ALLOW_NUL, NULL);
        if (json_is_object(json_object_get(line, "request")))
            json_array_append(entries, line);
        else
            mark_undone(entries, json_object_get(line, "undone"));
    }
    if (file)
        fclose(file);
    return entries;
}

bool journal_entry_counts(const json_t *entry) {
    return json_is_true(json_object_get(entry, "kept")) && !json_object_get(entry, "undone");
}

static json_t *describe(const char *path, JournalOwner owner) {
    FILE *file = fopen(path, "re");
    json_auto_t *header = file ? json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (file)
        fclose(file);
    const char *name = owner.is_handle ? owner.name : json_get_string(header, "session");
    if (json_integer_value(json_object_get(header, "format")) != FORMAT || !name ||
        (owner.name && !g_str_equal(name, owner.name)))
        return NULL;
    json_auto_t *entries = journal_read(path);
    int n_cells = 0;
    for (size_t i = 0; i < json_array_size(entries); i++)
        n_cells += journal_entry_counts(json_array_get(entries, i));
    const json_t *last = json_array_get(entries, json_array_size(entries) - 1);
    const char *id = path + strlen(path) - strlen(SUFFIX) - ID_DIGITS;
    return n_cells ? json_pack("{s:s, s:s#, s:s, s:i, s:s*}", "session", name, "journal", id,
                               ID_DIGITS, "path", path, "n_cells", n_cells, "last_used",
                               json_get_string(last, "time"))
                   : NULL;
}

json_t *journals_find(JournalOwner owner, const char *id, size_t most) {
    json_t *rows = json_array();
    if (owner.is_handle && !owner.name)
        return rows;
    g_autofree char *folder = path_in_state("journals");
    g_autofree char *hash = prefix_of(owner);
    g_autofree char *prefix = g_strconcat(hash, "-", id, SUFFIX, NULL); /* no id ends it early */
    g_autoptr(GArray) files = list_files(folder, prefix);
    for (guint i = 0; i < files->len && json_array_size(rows) < most; i++) {
        const char *path = g_array_index(files, Candidate, i).path;
        if (is_free(path))
            json_array_append_new(rows, describe(path, owner));
    }
    return rows;
}
