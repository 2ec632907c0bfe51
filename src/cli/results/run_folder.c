#include "cli/results/run_folder.h"

#include "base/file.h"
#include "base/manifest.h"
#include "cli/results/earlier_runs.h"
#include "cli/results/unlisted_run.h"

#include <unistd.h>

typedef struct {
    Job *job;
    const RunIdentity *identity;
    InputCheck check_inputs;
} Claim;

static gboolean is_same_folder(const void *a, const void *b) {
    return g_str_equal(a, b) || path_is_same(a, b);
}

GPtrArray *run_folders_of(const Job *job) {
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    if (!job->out_dir)
        return folders;
    g_ptr_array_add(folders, g_strdup(job->out_dir));
    for (OptionWalk walk = {.command = job->settings.command}; option_next(&walk);) {
        const char *key = walk.row->key;
        if (!g_str_has_suffix(key, "_out_dir") || !settings_given(&job->settings, key))
            continue;
        g_autofree char *path = path_absolute(settings_text(&job->settings, key));
        if (!path_within_directory(job->out_dir, path) &&
            !g_ptr_array_find_with_equal_func(folders, path, is_same_folder, NULL))
            g_ptr_array_add(folders, g_steal_pointer(&path));
    }
    return folders;
}

bool run_folder_is_finished(const char *directory) {
    return directory_holds(directory, "summary.json") && !result_has_failed(directory);
}

static bool has_something_to_lose(const char *directory, const RunIdentity *next) {
    return run_folder_is_finished(directory) || run_is_unlisted(directory) ||
           earlier_runs_move_is_unfinished(directory) || earlier_runs_would_keep(directory, next);
}

static bool create_checkpoints(const char *directory, Error *error) {
    g_autofree char *path = g_build_filename(directory, CHECKPOINTS, NULL);
    return directory_create(path, error);
}

bool run_folder_claim_for_error(const Job *job) {
    Error unreported; /* the mistake is the one to report */
    if (!directory_create(job->out_dir, &unreported) ||
        !directory_lock(job->out_dir, &unreported) || has_something_to_lose(job->out_dir, NULL))
        return false;
    earlier_runs_discard_failure(job->out_dir);
    return create_checkpoints(job->out_dir, &unreported);
}

/* --resume vouches for what was not given, which a later release may have changed. */
static bool can_resume(const Claim *claim, const char *directory) {
    const Settings *settings = &claim->job->settings;
    Error difference;
    if (!settings_given(settings, "resume"))
        return run_identity_matches(claim->identity, directory);
    return settings_bool(settings, "resume") &&
           run_identity_check(claim->identity, directory, &difference);
}

/* Under other defaults the results may change, so the first such run carries on from a copy. */
static bool can_resume_in_place(const Claim *claim, const char *directory) {
    const char *defaults = claim->identity->defaults;
    return !earlier_runs_move_is_unfinished(directory) && can_resume(claim, directory) &&
           (manifest_lists(directory, MANIFEST_DEFAULTS, defaults) ||
            manifest_lists(directory, MANIFEST_RESUMED, defaults));
}

static char *find_earlier(const Claim *claim, const char *directory) {
    g_autoptr(GPtrArray) earlier = earlier_runs_list(directory);
    for (guint i = 0; i < earlier->len; i++)
        if (can_resume(claim, earlier->pdata[i]))
            return g_strdup(earlier->pdata[i]);
    return NULL;
}

/* --resume is refused where there is only another calculation. */
static bool check_resume(const Claim *claim, const char *directory, Error *error) {
    if (!settings_bool(&claim->job->settings, "resume") ||
        !directory_holds(directory, RUN_IDENTITY_PATH))
        return true;
    g_autofree char *earlier = find_earlier(claim, directory);
    return earlier || run_identity_check(claim->identity, directory, error);
}

static bool make_way(const Claim *claim, const char *directory, Error *error) {
    Job *job = claim->job;
    if (!create_checkpoints(directory, error) || !run_list_files(directory, error))
        return false;
    if (!earlier_runs_move_is_unfinished(directory) &&
        !earlier_runs_would_keep(directory, claim->identity)) {
        earlier_runs_discard_failure(directory);
        return true;
    }
    g_autofree char *place =
        earlier_runs_move_aside(directory, claim->identity, &job->settings, error);
    if (!place)
        return false;
    log_line(&job->log, LOG_MILESTONE, "The earlier run in %s was moved to %s", directory, place);
    if (g_str_equal(directory, job->out_dir))
        json_object_set_new(job->summary, "earlier_run", json_text(place));
    return true;
}

/* Writes the identity, or copies it back with the rest of an earlier run of this calculation. */
static bool begin(const Claim *claim, const char *directory, bool *resumed, Error *error) {
    const RunIdentity *identity = claim->identity;
    g_autofree char *earlier = find_earlier(claim, directory);
    g_autofree char *path = g_build_filename(directory, RUN_IDENTITY_PATH, NULL);
    bool same_defaults = !earlier || run_identity_matches(identity, earlier);
    *resumed = earlier != NULL;
    if (!create_checkpoints(directory, error) ||
        !manifest_append(directory, same_defaults ? MANIFEST_DEFAULTS : MANIFEST_RESUMED,
                         identity->defaults, error))
        return false;
    if (!earlier)
        return manifest_append(directory, MANIFEST_FILE, RUN_IDENTITY_PATH, error) &&
               json_write(path, identity->record, error);
    log_line(&claim->job->log, LOG_MILESTONE, "%s holds this calculation, and is copied back",
             earlier);
    return earlier_runs_copy_back(earlier, directory, error);
}

static void clear_temporaries(const char *directory) {
    g_autoptr(GPtrArray) folders = manifest_read(directory, MANIFEST_DIRECTORY);
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *path = g_build_filename(directory, folders->pdata[i], NULL);
        temporaries_clear(path);
    }
}

static bool claim_folder(const Claim *claim, const char *directory, bool *resumed, Error *error) {
    if (!directory_create(directory, error) || !directory_lock(directory, error))
        return false;
    *resumed = can_resume_in_place(claim, directory);
    if (*resumed) {
        clear_temporaries(directory);
        return directory_check_room(directory, error);
    }
    if (has_something_to_lose(directory, claim->identity) &&
        (!check_resume(claim, directory, error) || !claim->check_inputs(claim->job, error)))
        return false;
    return directory_check_room(directory, error) && make_way(claim, directory, error) &&
           begin(claim, directory, resumed, error);
}

static bool has_all_results(const char *directory) {
    g_autoptr(GPtrArray) files = manifest_read(directory, MANIFEST_FILE);
    for (guint i = 0; i < files->len; i++) {
        const char *name = files->pdata[i];
        if (!g_str_has_prefix(name, CHECKPOINTS "/") && !result_is_summary(name) &&
            !directory_holds(directory, name))
            return false;
    }
    return true;
}

/* A stage of `all` that is restored writes none of its files. So if one has been deleted, the
 * stages are gone through again, from the checkpoints of their searches. */
static void forget_stages(const char *directory) {
    g_autoptr(GPtrArray) files = manifest_read(directory, MANIFEST_FILE);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *path = g_build_filename(directory, files->pdata[i], NULL);
        if (g_str_has_prefix(files->pdata[i], CHECKPOINTS "/stage-"))
            unlink(path);
    }
}

bool run_folder_claim(Job *job, InputCheck check_inputs, Error *error) {
    g_auto(RunIdentity) identity = run_identity_of(&job->settings);
    g_autoptr(GPtrArray) folders = run_folders_of(job);
    Claim claim = {job, &identity, check_inputs};
    bool whole = true;
    for (guint i = 0; i < folders->len; i++) {
        bool resumed = false;
        if (!claim_folder(&claim, folders->pdata[i], &resumed, error))
            return false;
        job->resumed |= i == 0 && resumed;
        whole = whole && resumed && has_all_results(folders->pdata[i]);
    }
    job->checkpoints = g_build_filename(job->out_dir, CHECKPOINTS, NULL);
    if (job->resumed)
        log_line(&job->log, LOG_MILESTONE, "Resuming from %s", job->checkpoints);
    if (!whole)
        forget_stages(job->out_dir);
    const char *run_id = g_getenv("MLMM_RUN_ID");
    return !run_id || manifest_append(job->out_dir, MANIFEST_RUN, run_id, error);
}
