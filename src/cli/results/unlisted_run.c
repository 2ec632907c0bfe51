#include "cli/results/unlisted_run.h"

#include "base/file.h"
#include "base/manifest.h"
#include "base/text.h"
#include "cli/results/earlier_runs.h"

#include <sys/stat.h>

/* Seconds: for a copy, whose times are in any order; and for what follows a last checkpoint. */
enum { SLACK = 2, WRAPPING_UP = 600 };

typedef struct {
    const char *directory;
    time_t start, end;
} Period;

/* 0 if there is no such file. */
static time_t changed_at(const char *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    struct stat info;
    return stat(path, &info) == 0 ? info.st_mtime : 0;
}

bool run_is_unlisted(const char *directory) {
    return directory_holds(directory, RUN_IDENTITY_PATH) &&
           !manifest_lists(directory, MANIFEST_FILE, RUN_IDENTITY_PATH);
}

static bool list_folder(const Period *period, const char *folder, Error *error) {
    g_autofree char *parent = g_build_filename(period->directory, folder, NULL);
    g_autoptr(GPtrArray) names = directory_list(parent);
    bool is_checkpoints = g_str_equal(folder, CHECKPOINTS);
    bool any = false;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *name = g_build_filename(folder, names->pdata[i], NULL);
        g_autofree char *path = g_build_filename(period->directory, name, NULL);
        struct stat info;
        if (*(char *)names->pdata[i] == '.' || lstat(path, &info) != 0 ||
            words_contain(EARLIER_RUNS " " ARRAY_PARTS " " MANIFEST_PATH " " RUN_IDENTITY_PATH,
                          name))
            continue;
        bool is_its = is_checkpoints || result_is_summary(name) ||
                      (info.st_mtime >= period->start && info.st_mtime <= period->end);
        bool enter = info.st_mtime >= period->start || g_str_equal(name, CHECKPOINTS);
        if (S_ISDIR(info.st_mode) && enter && !list_folder(period, name, error))
            return false;
        if (!S_ISREG(info.st_mode) || !is_its)
            continue;
        any = true;
        if (!manifest_append(period->directory, MANIFEST_FILE, name, error))
            return false;
    }
    return !any || !folder[0] ||
           manifest_append(period->directory, MANIFEST_DIRECTORY, folder, error);
}

/* The identity comes last, so that a list that a kill cut short is made again. */
static bool list_by_time(const char *directory, Error *error) {
    time_t saved = changed_at(directory, CHECKPOINTS);
    time_t summarised = changed_at(directory, "summary.json");
    Period period = {directory, changed_at(directory, RUN_IDENTITY_PATH) - SLACK,
                     summarised >= saved ? summarised + SLACK : saved + WRAPPING_UP};
    return list_folder(&period, "", error) &&
           manifest_append(directory, MANIFEST_FILE, RUN_IDENTITY_PATH, error);
}

/* A utility's, say, which would seem to describe the files of the next calculation. */
static bool list_summaries(const char *directory, Error *error) {
    g_auto(GStrv) names = g_strsplit(SUMMARY_NAMES, " ", -1);
    for (char **name = names; *name; name++)
        if (directory_holds(directory, *name) &&
            !manifest_append(directory, MANIFEST_FILE, *name, error))
            return false;
    return true;
}

bool run_list_files(const char *directory, Error *error) {
    if (run_is_unlisted(directory))
        return list_by_time(directory, error);
    bool stray = directory_holds(directory, "summary.json") && !result_has_failed(directory) &&
                 !manifest_lists(directory, MANIFEST_FILE, "summary.json");
    return !stray || list_summaries(directory, error);
}
