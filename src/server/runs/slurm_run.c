#include "server/runs/slurm_run.h"

#include "base/file.h"
#include "base/system.h"
#include "server/runs/reserve.h"
#include "server/runs/slurm.h"

#include <string.h>

/* A controller serves a whole site, so it is asked ever more rarely while nothing happens. */
#define SHORTEST_INTERVAL 0.5 /* s */
#define LONGEST_INTERVAL 30.0
#define INTERVAL_PER_QUIET 0.1
/* How long a file that a job wrote may take to be seen here, over a network. */
#define FILE_DELAY 5.0
/* If Slurm is silent for this long, the supervisor leaves; the next question starts another. */
#define LONGEST_SILENCE 600.0
enum { LOOK_MICROSECONDS = 200000, MESSAGE_BYTES = 800, MOST_FAILED_TASKS = 10 };

static json_t *known(const RunRecord *record) {
    return json_object_get(record->fields, "slurm");
}

/* `module` is a shell function that a login defines, and an MCP client hands none down. A login
 * may also reset PATH and change the directory, so those are put back. */
static void add_login(GString *script, const RunRecord *record) {
    g_autofree char *path = g_shell_quote(g_getenv("PATH") ? g_getenv("PATH") : "/usr/bin:/bin");
    g_autofree char *cwd = g_shell_quote(record_text(record, "cwd"));
    g_string_append_printf(script, "#!/bin/bash -l\nexport PATH=%s:\"$PATH\"\ncd %s\n", path, cwd);
}

static bool write_script(const RunRecord *record, Error *error) {
    g_autofree char *path = record_path(record, "job.sh");
    g_autofree char *retort = path_installed("bin/retort");
    g_autofree char *program = g_shell_quote(retort);
    g_autofree char *directory = g_shell_quote(record->directory);
    const json_t *setup = record_setting(record, "slurm_setup");
    g_autoptr(GString) script = g_string_new(json_array_size(setup) ? "" : "#!/bin/bash\n");
    if (json_array_size(setup))
        add_login(script, record);
    g_string_append(script, "retort_role=$1\nset -e\n");
    for (size_t i = 0; i < json_array_size(setup); i++)
        g_string_append_printf(script, "%s\n", json_string_value(json_array_get(setup, i)));
    g_string_append_printf(script, "exec %s runs job %s \"$retort_role\"\n", program, directory);
    return file_write(path, script->str, script->len, error);
}

static bool submit(RunRecord *record, Error *error) {
    int n_tasks = (int)json_integer_value(record_setting(record, "slurm_array"));
    json_object_set_new(
        record->fields, "slurm_variables",
        json_pack("{s:s*, s:s*}", "PATH", g_getenv("PATH"), "SLURM_CONF", g_getenv("SLURM_CONF")));
    g_autofree char *ending = record_path(record, ENDING_FILE);
    if (!write_script(record, error) || !reserve_room(ending, error) ||
        !record_save(record, RUN_QUEUED, error))
        return false;
    g_autofree char *array = n_tasks ? slurm_submit(record, n_tasks, NULL, error) : NULL;
    g_autofree char *job = !n_tasks || array ? slurm_submit(record, 0, array, error) : NULL;
    if (job)
        json_object_set_new(record->fields, "slurm",
                            json_pack("{s:s, s:s*, s:s*}", "job_id", job, "array_job_id", array,
                                      "cluster", record_text(record, "slurm_cluster")));
    if (job && record_save(record, RUN_QUEUED, error))
        return true;
    Error second; /* the first failure is the one to report */
    if (array || job)
        slurm_cancel(record, &second);
    return false;
}

typedef struct {
    const SlurmJob *main; /* NULL if Slurm has forgotten it */
    int n_going, n_tasks, n_tasks_over, n_tasks_running;
} JobCounts;

static bool is_running(const SlurmJob *job) {
    return strcmp(job->state, "RUNNING") == 0;
}

/* And not by Slurm's doing. */
static bool ended_by_itself(const SlurmJob *job) {
    return strcmp(job->state, "COMPLETED") == 0 || strcmp(job->state, "FAILED") == 0;
}

static bool has_reason(const SlurmJob *job) {
    return job->reason[0] && strcmp(job->reason, "None") != 0;
}

static char *describe(const SlurmJob *job) {
    return g_strdup_printf("Slurm job %s: %s%s%s%s%s%s", job->id, job->state,
                           has_reason(job) ? " (" : "", has_reason(job) ? job->reason : "",
                           has_reason(job) ? ")" : "", job->nodes[0] ? " on " : "", job->nodes);
}

static JobCounts count_jobs(const GArray *jobs, json_t *slurm) {
    JobCounts counts = {0};
    json_auto_t *failed = json_array();
    for (guint i = 0; i < jobs->len; i++) {
        const SlurmJob *job = &g_array_index(jobs, SlurmJob, i);
        bool over = slurm_job_is_over(job);
        counts.n_going += !over;
        if (g_strcmp0(job->id, json_get_string(slurm, "job_id")) == 0) {
            counts.main = job;
            continue;
        }
        counts.n_tasks++;
        counts.n_tasks_over += over;
        counts.n_tasks_running += is_running(job);
        g_autofree char *words =
            over && strcmp(job->state, "COMPLETED") != 0 ? describe(job) : NULL;
        if (words && json_array_size(failed) < MOST_FAILED_TASKS)
            json_array_append_new(failed, json_text(words));
    }
    if (json_array_size(failed) > json_array_size(json_object_get(slurm, "failed_tasks")))
        json_object_set(slurm, "failed_tasks", failed);
    return counts;
}

/* Writes what Slurm says into the record. `waiting` is the progress while `mlmm` has none. */
static void note_news(const RunRecord *record, JobCounts counts) {
    json_t *slurm = known(record);
    g_autofree char *log_path = record_path(record, "slurm.log");
    g_autoptr(GString) log = file_read_tail(log_path, MESSAGE_BYTES);
    if (g_strstrip(log->str)[0])
        json_object_set_new(slurm, "messages", json_text(log->str));
    json_object_del(slurm, "waiting");
    if (!counts.main)
        return;
    json_object_update_new(
        slurm, json_pack("{s:o, s:o, s:o}", "state", json_text(counts.main->state), "reason",
                         json_text(counts.main->reason), "nodes", json_text(counts.main->nodes)));
    int all = (int)json_integer_value(record_setting(record, "slurm_array"));
    int left = counts.n_tasks - counts.n_tasks_over;
    g_autofree char *text = left && counts.n_tasks_over + counts.n_tasks_running
                                ? g_strdup_printf("Slurm array %s: %d of %d tasks over, %d running",
                                                  json_get_string(slurm, "array_job_id"),
                                                  all - left, all, counts.n_tasks_running)
                                : describe(counts.main);
    if (counts.n_going && !is_running(counts.main))
        json_object_set_new(slurm, "waiting", json_text(text));
}

static RunState judge(const RunRecord *record, const SlurmJob *job, bool cancelled,
                      RunEnding *ending) {
    bool ended = ending_read(record, ending);
    bool by_itself = !job || ended_by_itself(job);
    if (ended && (by_itself || ending->exit_code == 0))
        return RUN_ENDED;
    const char *messages = json_get_string(known(record), "messages");
    g_autofree char *words = job ? describe(job) : g_strdup("Slurm no longer knows the job");
    const char *hint = NULL;
    if (job && strcmp(job->state, "TIMEOUT") == 0)
        hint = "the job reached Slurm's time limit: raise slurm_time";
    else if (job && strcmp(job->state, "OUT_OF_MEMORY") == 0)
        hint = "the job ran out of memory: raise slurm_memory";
    else if (by_itself && !record_has_file(record, "stdout.log"))
        hint = "mlmm never started: the nodes must see Retort's programs, the working directory "
               "and RETORT_STATE_DIR under the same paths as the server does";
    *ending = ending_cut_short(EXIT_UNKNOWN, hint, "%s%s%s", words, messages ? "\n" : "",
                               messages ? messages : "");
    return cancelled || (job && g_str_has_prefix(job->state, "CANCELLED")) ? RUN_CANCELLED
                                                                           : RUN_DIED;
}

static void await_ending(const RunRecord *record) {
    double deadline = system_seconds() + FILE_DELAY;
    while (!record_has_file(record, ENDING_FILE) && system_seconds() < deadline)
        g_usleep(LOOK_MICROSECONDS);
}

/* Asks Slurm once. Returns the run's state; if that is final, the caller must save the record. */
static RunState ask(RunRecord *record, bool cancelled, double *answered, RunEnding *ending) {
    Error error;
    RunState state = record->state;
    g_autoptr(GArray) jobs = slurm_jobs(record, &error);
    if (jobs) {
        *answered = system_seconds();
        JobCounts counts = count_jobs(jobs, known(record));
        note_news(record, counts);
        if (!counts.n_going && counts.main && record_has_file(record, "stdout.log") &&
            ended_by_itself(counts.main))
            await_ending(record);
        if (!counts.n_going)
            return judge(record, counts.main, cancelled, ending);
        bool runs = counts.n_tasks_running || (counts.main && is_running(counts.main));
        state = runs ? RUN_RUNNING : RUN_QUEUED;
    } else {
        json_object_set_new(known(record), "waiting", json_text(error.message));
    }
    json_object_set_new(record->fields, "asked_at",
                        json_sprintf("%" G_GINT64_FORMAT, g_get_real_time()));
    record_save(record, state, &error); /* if it fails, the next may not */
    return state;
}

/* Changes when something has happened that is worth asking Slurm about at once. */
static int signs_of(const RunRecord *record, bool cancelled) {
    return 4 * cancelled + 2 * record_has_file(record, ENDING_FILE) +
           record_has_file(record, "stdout.log");
}

static RunState follow(RunRecord *record, bool (*is_cancelled)(const RunRecord *record),
                       RunEnding *ending) {
    Error error;
    int signs = -1;
    double last_sign = 0;
    double answered = system_seconds();
    for (double due = 0;; g_usleep(LOOK_MICROSECONDS)) {
        bool cancelled = is_cancelled(record);
        double now = system_seconds();
        int new_signs = signs_of(record, cancelled);
        if (new_signs != signs)
            last_sign = due = now;
        signs = new_signs;
        if (now < due)
            continue;
        if (cancelled) /* each time, for the job may be found to have moved to another cluster */
            slurm_cancel(record, &error);
        RunState state = ask(record, cancelled, &answered, ending);
        if (state >= RUN_ENDED || now - answered > LONGEST_SILENCE ||
            !record_has_file(record, "lock"))
            return state;
        due = system_seconds() +
              CLAMP(INTERVAL_PER_QUIET * (now - last_sign), SHORTEST_INTERVAL, LONGEST_INTERVAL);
    }
}

RunState slurm_run(RunRecord *record, bool revived, bool (*is_cancelled)(const RunRecord *record),
                   RunEnding *ending) {
    Error error;
    if (revived && !known(record)) {
        slurm_cancel(record, &error);
        *ending = ending_cut_short(EXIT_UNKNOWN, NULL, "the run died while it was being submitted");
        return RUN_DIED;
    }
    bool submitted = revived || submit(record, &error);
    if (!submitted)
        *ending = ending_not_started(&error);
    RunState state = submitted ? follow(record, is_cancelled, ending) : RUN_ENDED;
    g_autofree char *path = record_path(record, ENDING_FILE);
    if (state >= RUN_ENDED)
        reserve_release(path);
    return state;
}
