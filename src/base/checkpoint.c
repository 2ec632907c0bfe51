/* A file is "retort-checkpoint VERSION\n", the SHA-256 of the rest, the model's hash, and the
 * archive. The hashes are hexadecimal, and version 1 lacks the second. Every number in the archive
 * is a little-endian double. */
#include "base/checkpoint.h"

#include "base/file.h"
#include "base/system.h"

#include <string.h>

#define MAGIC "retort-checkpoint"
/* The time between saves is at least this (s), and this many times what the last one took. */
#define LEAST_INTERVAL 0.5
#define WORK_PER_SAVE 100

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

struct Checkpoint {
    const CheckpointStore *store;
    const char *kind;
    Archiver archiver;
    void *state;
    GChecksum *name;
    double due; /* on the clock of system_seconds */
    void (*salvage)(void *state);
    Recogniser recognise;
};

static void archive_bytes(Archive *archive, void *data, size_t size) {
    if (!size)
        return;
    if (!archive->reading) {
        g_string_append_len(archive->bytes, data, (gssize)size);
        return;
    }
    archive->broken |= size > archive->bytes->len - archive->at;
    if (archive->broken) {
        memset(data, 0, size);
        return;
    }
    memcpy(data, archive->bytes->str + archive->at, size);
    archive->at += size;
}

void archive_doubles(Archive *archive, double *values, size_t count) {
    archive_bytes(archive, values, count * sizeof *values);
}

void archive_double(Archive *archive, double *value) {
    archive_doubles(archive, value, 1);
}

int archive_int(Archive *archive, int value) {
    double stored = value;
    archive_double(archive, &stored);
    archive->broken |= !(ABS(stored) <= G_MAXINT);
    return archive->broken ? 0 : (int)stored;
}

guint archive_count(Archive *archive, guint count) {
    count = (guint)archive_int(archive, (int)count);
    archive->broken |= archive->reading && count > archive->bytes->len - archive->at;
    return archive->broken ? 0 : count;
}

void archive_text(Archive *archive, GString *text) {
    g_string_set_size(text, archive_count(archive, (guint)text->len));
    archive_bytes(archive, text->str, text->len);
}

void archive_strings(Archive *archive, GPtrArray *strings) {
    guint count = archive_count(archive, strings->len);
    for (guint i = 0; i < count; i++) {
        g_autoptr(GString) text = g_string_new(archive->reading ? "" : strings->pdata[i]);
        archive_text(archive, text);
        if (archive->reading)
            g_ptr_array_add(strings, g_strdup(text->str));
    }
}

Checkpoint *checkpoint_new(const CheckpointStore *store, const char *kind, Archiver archiver,
                           void *state) {
    Checkpoint *checkpoint = g_new(Checkpoint, 1);
    *checkpoint = (Checkpoint){store,
                               kind,
                               archiver,
                               state,
                               g_checksum_new(G_CHECKSUM_SHA1),
                               .due = system_seconds() + LEAST_INTERVAL};
    return checkpoint;
}

void checkpoint_free(Checkpoint *checkpoint) {
    g_checksum_free(checkpoint->name);
    g_free(checkpoint);
}

void checkpoint_depend(Checkpoint *checkpoint, const void *data, size_t size) {
    g_checksum_update(checkpoint->name, data, (gssize)size);
}

void checkpoint_salvage_with(Checkpoint *checkpoint, void (*salvage)(void *state)) {
    checkpoint->salvage = salvage;
}

void checkpoint_recognise_with(Checkpoint *checkpoint, Recogniser recognise) {
    checkpoint->recognise = recognise;
}

static char *path_of(const Checkpoint *checkpoint) {
    return g_strdup_printf("%s/%s-%s", checkpoint->store->directory, checkpoint->kind,
                           g_checksum_get_string(checkpoint->name));
}

static char *header_for(int version, const char *bytes, size_t size) {
    g_autofree char *sum =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes, size);
    return g_strdup_printf(MAGIC " %d\n%s", version, sum);
}

/* Dashes stand for no model. */
static GString *model_field(const CheckpointStore *store) {
    GString *field = g_string_new(store->model_hash);
    while (field->len < MODEL_HASH_LENGTH)
        g_string_append_c(field, '-');
    return field;
}

/* Returns the version, or 0 if the file is not whole. `start` is where its header ends. */
static int check_header(const GString *bytes, size_t *start) {
    g_autofree char *empty = header_for(CHECKPOINT_VERSION, "", 0);
    *start = strlen(empty);
    int version = bytes->len < *start ? 0 : g_ascii_digit_value(bytes->str[strlen(MAGIC " ")]);
    if (version < 1 || version > CHECKPOINT_VERSION)
        return 0;
    g_autofree char *header = header_for(version, bytes->str + *start, bytes->len - *start);
    return memcmp(header, bytes->str, *start) == 0 ? version : 0;
}

static bool is_of_another_model(const CheckpointStore *store, Archive *archive) {
    if (archive->version < 2)
        return archive->version && store->version_1_differs;
    g_autoptr(GString) ours = model_field(store);
    char theirs[MODEL_HASH_LENGTH];
    archive_bytes(archive, theirs, sizeof theirs);
    return memcmp(ours->str, theirs, sizeof theirs) != 0;
}

static bool restore(const Checkpoint *checkpoint, GString *bytes, const char *path, bool *found,
                    Error *error) {
    Archive archive = {.bytes = bytes, .reading = true};
    archive.version = check_header(bytes, &archive.at);
    *found = !is_of_another_model(checkpoint->store, &archive);
    if (!*found && !checkpoint->salvage)
        return true;
    if (archive.version)
        checkpoint->archiver(&archive, checkpoint->state);
    if (!archive.version || archive.broken || archive.at != bytes->len)
        return fail(error, ERROR_INPUT, "delete it, and that part is computed again",
                    "%s is not a whole checkpoint of a version up to %d", path, CHECKPOINT_VERSION);
    if (!*found)
        checkpoint->salvage(checkpoint->state);
    return true;
}

static bool is_recognised(const Checkpoint *checkpoint, const char *path) {
    g_autoptr(GString) bytes = file_read(path, &(Error){0});
    Archive archive = {.bytes = bytes, .reading = true};
    archive.version = bytes ? check_header(bytes, &archive.at) : 0;
    return archive.version && !is_of_another_model(checkpoint->store, &archive) &&
           checkpoint->recognise(&archive, checkpoint->state) && !archive.broken &&
           archive.at == bytes->len;
}

/* NULL if the state was never saved. */
static char *find_file(const Checkpoint *checkpoint) {
    g_autofree char *own = path_of(checkpoint);
    if (g_file_test(own, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&own);
    const char *directory = checkpoint->store->directory;
    g_autoptr(GDir) listing = checkpoint->recognise ? g_dir_open(directory, 0, NULL) : NULL;
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        if (g_str_has_prefix(name, checkpoint->kind) && is_recognised(checkpoint, path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

bool checkpoint_exists(const Checkpoint *checkpoint) {
    g_autofree char *path = checkpoint->store ? find_file(checkpoint) : NULL;
    return path != NULL;
}

bool checkpoint_load(Checkpoint *checkpoint, bool *found, Error *error) {
    g_autofree char *path = checkpoint->store ? find_file(checkpoint) : NULL;
    bool exists = path != NULL;
    if (found)
        *found = exists;
    if (!exists)
        return true;
    g_autoptr(GString) bytes = file_read(path, error);
    return bytes && restore(checkpoint, bytes, path, found ? found : &exists, error);
}

bool checkpoint_save(Checkpoint *checkpoint, bool final, Error *error) {
    double started = system_seconds();
    if (!checkpoint->store || (!final && started < checkpoint->due))
        return true;
    g_autofree char *path = path_of(checkpoint);
    g_autoptr(GString) bytes = model_field(checkpoint->store);
    checkpoint->archiver(&(Archive){.bytes = bytes, .version = CHECKPOINT_VERSION},
                         checkpoint->state);
    g_autofree char *header = header_for(CHECKPOINT_VERSION, bytes->str, bytes->len);
    g_string_prepend(bytes, header);
    bool ok = file_write(path, bytes->str, bytes->len, error);
    double now = system_seconds();
    checkpoint->due = now + MAX(LEAST_INTERVAL, WORK_PER_SAVE * (now - started));
    return ok;
}
