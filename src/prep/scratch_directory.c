#include "prep/scratch_directory.h"

#include "base/file.h"
#include "base/text.h"

#include <string.h>
#include <unistd.h>

#define NOT_OPENED "Could not open file "

enum { LOGGED_BYTES = 4000, COMPLAINT_LINES = 4 };

/* The newest of the force fields that are loaded; AmberTools 21 lacks it. */
#define NEWEST_FILE "dat/leap/cmd/leaprc.DNA.OL21"

/* AMBERHOME, if it holds AmberTools. */
static const char *users_home(void) {
    const char *home = g_getenv("AMBERHOME");
    g_autofree char *tleap = home && home[0] ? g_build_filename(home, "bin/tleap", NULL) : NULL;
    return tleap && g_file_test(tleap, G_FILE_TEST_IS_EXECUTABLE) ? home : NULL;
}

static bool is_passed_over(const char *home) {
    g_autofree char *newest = g_build_filename(home, NEWEST_FILE, NULL);
    g_autofree char *own = path_installed("share/retort/environment/" NEWEST_FILE);
    return !g_file_test(newest, G_FILE_TEST_EXISTS) && g_file_test(own, G_FILE_TEST_EXISTS);
}

/* The user's AMBERHOME wins over our own environment, unless it is too old. */
static char *find_program(const char *name, Error *error) {
    const char *home = users_home();
    g_autofree char *own =
        home && !is_passed_over(home) ? g_build_filename(home, "bin", name, NULL) : NULL;
    char *path = own ? g_find_program_in_path(own) : NULL;
    if (!path)
        path = program_find(name);
    if (!path)
        error_set(error, ERROR_SYSTEM,
                  "install it with `micromamba install -c conda-forge ambertools`, and put it on "
                  "PATH or set AMBERHOME",
                  "%s, a program of AmberTools, was not found", name);
    return path;
}

bool amber_tools_present(Log *log, Error *error) {
    const char *home = users_home();
    if (home && is_passed_over(home))
        log_warning(log,
                    "AMBERHOME (%s) is too old to have " NEWEST_FILE
                    ", so Retort's own AmberTools are used",
                    home);
    static const char *const programs[] = {"tleap", "antechamber", "parmchk2"};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autofree char *path = find_program(programs[i], error);
        if (!path)
            return false;
    }
    return true;
}

bool scratch_open(ScratchDirectory *scratch, bool keep, Error *error) {
    g_autofree char *parent = g_canonicalize_filename(keep ? "." : g_get_tmp_dir(), NULL);
    g_autofree char *directory = keep ? g_build_filename(parent, "parm7build_XXXXXX", NULL) : NULL;
    temporaries_clear(parent);
    int lock = keep ? -1 : temporary_directory_create(parent, &directory);
    if (keep ? !g_mkdtemp(directory) : lock < 0)
        return fail_errno(error, "create a directory in", parent);
    *scratch = (ScratchDirectory){g_steal_pointer(&directory), lock, g_string_new("")};
    return true;
}

void scratch_close(ScratchDirectory *scratch) {
    if (!scratch->directory)
        return;
    if (scratch->lock >= 0) {
        directory_remove(scratch->directory);
        close(scratch->lock);
    }
    g_free(scratch->directory);
    g_string_free(scratch->log, TRUE);
    *scratch = (ScratchDirectory){0};
}

char *scratch_path(const ScratchDirectory *scratch, const char *name) {
    return g_build_filename(scratch->directory, name, NULL);
}

bool scratch_write(const ScratchDirectory *scratch, const char *name, const GString *text,
                   Error *error) {
    g_autofree char *path = scratch_path(scratch, name);
    return file_write(path, text->str, text->len, error);
}

bool scratch_copy_in(const ScratchDirectory *scratch, const char *path, const char *name,
                     Error *error) {
    g_autoptr(GString) text = file_read_text(path, error);
    if (!text)
        return false;
    g_autoptr(GString) plain = g_string_new(""); /* tleap misreads CRLF and a byte-order mark */
    Lines lines = lines_of(text);
    for (Span line; lines_next(&lines, &line);)
        g_string_append_c(g_string_append_len(plain, line.data, (gssize)line.length), '\n');
    return scratch_write(scratch, name, plain, error);
}

bool scratch_copy_out(const ScratchDirectory *scratch, const char *name, const char *path,
                      Error *error) {
    g_autofree char *own = scratch_path(scratch, name);
    g_autoptr(GString) text = file_read(own, error);
    return text && file_write_anywhere(path, text, error);
}

void scratch_log_file(ScratchDirectory *scratch, const char *name) {
    g_autofree char *path = scratch_path(scratch, name);
    g_autoptr(GString) tail = file_read_tail(path, LOGGED_BYTES);
    if (tail->len)
        g_string_append_printf(scratch->log, "==== The end of %s\n%s\n", name, tail->str);
}

bool amber_tools_run(ScratchDirectory *scratch, const char *const *words, SubprocessResult *result,
                     Error *error) {
    g_auto(GStrv) argv = g_strdupv((char **)words);
    g_autofree char *command = g_strjoinv(" ", argv);
    char *path = find_program(words[0], error);
    if (!path)
        return false;
    g_free(argv[0]);
    argv[0] = path;
    /* The programs find their tables through AMBERHOME, which must be that of this very copy. */
    g_autofree char *home = g_canonicalize_filename("../..", path);
    SubprocessOptions plan = {
        (const char *const *)argv, scratch->directory, NULL, "AMBERHOME", home, true};
    if (!subprocess_run(&plan, result, error))
        return false;
    g_string_append_printf(scratch->log, "==== %s\n%s\n", command, result->output->str);
    const char *missing = strstr(result->output->str, NOT_OPENED "leaprc.");
    if (!missing)
        return true;
    missing += strlen(NOT_OPENED);
    return fail(error, ERROR_SYSTEM, "unset AMBERHOME, or point it to a newer AmberTools",
                "the AmberTools in %s have no force field %.*s", home,
                (int)strcspn(missing, ": \n"), missing);
}

char *amber_tools_complaint(const SubprocessResult *result) {
    const char *mark = strstr(result->output->str, "Error!\n");
    if (!mark)
        return g_strdup_printf("it ended with status %d", result->code);
    Lines lines = {span_of(mark + strlen("Error!\n")), 0};
    GString *complaint = g_string_new("");
    for (Span line; lines.number < COMPLAINT_LINES && lines_next(&lines, &line) && line.length;)
        for (Span word = span_next_word(&line); word.length; word = span_next_word(&line))
            g_string_append_printf(complaint, "%s%.*s", complaint->len ? " " : "", SPAN_ARG(word));
    return g_string_free(complaint, FALSE);
}
