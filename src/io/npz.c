#include "io/npz.h"

#include "base/file.h"

#include <string.h>
#include <zip.h>

enum { LARGEST_HEADER = 1 << 16 };

static bool fail_zip(Error *error, ErrorKind kind, const char *action, const char *path,
                     zip_error_t *cause) {
    return fail(error, zip_error_code_zip(cause) == ZIP_ER_NOENT ? ERROR_NOT_FOUND : kind,
                "check the path, its directory and the free space", "cannot %s %s: %s", action,
                path, zip_error_strerror(cause));
}

static zip_t *open_archive(const char *path, Error *error) {
    int code = 0;
    zip_t *archive = zip_open(path, ZIP_RDONLY, &code);
    if (!archive) {
        zip_error_t cause;
        zip_error_init_with_code(&cause, code);
        fail_zip(error, ERROR_INPUT, "open", path, &cause);
        zip_error_fini(&cause);
    }
    return archive;
}

/* The library reads the data only when the archive is closed, so `kept` holds what is made here. */
static bool add_array(zip_t *archive, const char *name, const NpyArray *array, GPtrArray *kept) {
    GString *header = npy_header(array);
    size_t count = npy_count(array);
    zip_buffer_fragment_t parts[] = {{(zip_uint8_t *)header->str, header->len},
                                     {(zip_uint8_t *)array->values,
                                      array->kind == NPY_TEXT ? strlen(array->values) : 8 * count}};
    g_ptr_array_add(kept, g_string_free(header, FALSE));
    if (array->kind == NPY_INTEGER) {
        gint64 *integers = g_new(gint64, count);
        for (size_t i = 0; i < count; i++)
            integers[i] = (gint64)((const double *)array->values)[i];
        g_ptr_array_add(kept, parts[1].data = (zip_uint8_t *)integers);
    }
    g_autofree char *member = g_strconcat(name, ".npy", NULL);
    zip_source_t *source = zip_source_buffer_fragment(archive, parts, 2, 0);
    zip_int64_t index = source ? zip_file_add(archive, member, source, 0) : -1;
    if (index < 0)
        zip_source_free(source);
    return index >= 0 &&
           zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0;
}

static bool write_source(zip_source_t *source, const char *path, Error *error) {
    AtomicFile atomic;
    if (!atomic_file_open(&atomic, path, error))
        return false;
    char block[1 << 16];
    zip_source_open(source);
    for (zip_int64_t count; (count = zip_source_read(source, block, sizeof block)) > 0;)
        fwrite(block, 1, (size_t)count, atomic.stream);
    zip_source_close(source);
    return atomic_file_commit(&atomic, error);
}

/* The archive is made in memory, because libzip would rename a file of its own over the path. */
bool npz_write(const char *path, const char *const *names, const NpyArray *arrays, int count,
               Error *error) {
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *archive = memory ? zip_open_from_source(memory, ZIP_TRUNCATE, NULL) : NULL;
    if (!archive)
        g_error("out of memory");
    zip_source_keep(memory);
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = add_array(archive, names[i], &arrays[i], kept);
    if (ok && zip_close(archive) == 0) {
        ok = write_source(memory, path, error);
    } else {
        ok = fail_zip(error, ERROR_SYSTEM, "write", path, zip_get_error(archive));
        zip_discard(archive);
    }
    zip_source_free(memory);
    return ok;
}

static GArray *read_member(zip_t *archive, const char *member, const char *place, size_t most,
                           Error *error) {
    zip_stat_t about;
    if (zip_stat(archive, member, 0, &about) != 0 || about.size > 8 * most + LARGEST_HEADER) {
        error_set(error, ERROR_INPUT, NULL, "%s is missing, or holds over %zu values", place, most);
        return NULL;
    }
    g_autofree char *bytes = g_try_malloc(about.size + 1);
    zip_file_t *file = bytes ? zip_fopen(archive, member, 0) : NULL;
    /* The checksum is tested on reaching the end, so one byte more is asked for. */
    bool whole = file && zip_fread(file, bytes, about.size) == (zip_int64_t)about.size &&
                 zip_fread(file, bytes + about.size, 1) == 0;
    if (file)
        zip_fclose(file);
    if (whole)
        return npy_parse(bytes, about.size, place, error);
    error_set(error, ERROR_INPUT, NULL, "%s is damaged, or too large for the memory", place);
    return NULL;
}

GArray *npz_read(const char *path, const char *name, size_t most, Error *error) {
    zip_t *archive = open_archive(path, error);
    if (!archive)
        return NULL;
    g_autofree char *member = g_strconcat(name, ".npy", NULL);
    g_autofree char *place = g_strdup_printf("the array %s of %s", name, path);
    GArray *values = read_member(archive, member, place, most, error);
    zip_discard(archive);
    return values;
}
