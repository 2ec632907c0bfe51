/* What runs inside a Slurm job. */
#include "base/system.h"
#include "base/text.h"
#include "server/runs/execute.h"
#include "server/runs/slurm_run.h"

#include <stdio.h>
#include <unistd.h>

enum { GRACE_MS = 10000 };

static int slurm_number(const char *variable) {
    const char *text = g_getenv(variable);
    int number = 0;
    return text && span_to_int(span_of(text), &number) ? number : 0;
}

static bool is_interrupted(const RunRecord *record) {
    (void)record;
    return system_interrupted();
}

static char **more_words(const RunRecord *record, int task, const char *log) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    json_int_t n_tasks = json_integer_value(record_setting(record, "slurm_array"));
    g_autofree char *share = g_strdup_printf("%d/%lld", task, n_tasks);
    if (task)
        g_strv_builder_add_many(words, "--share", share, NULL);
    else if (n_tasks)
        g_strv_builder_add(words, "--merge");
    /* A log is there only if the job has been requeued. */
    if (record_flag(record, "resumable") && record_has_file(record, log ? log : "stdout.log"))
        g_strv_builder_add(words, "--resume");
    return g_strv_builder_end(words);
}

/* What the job left before it was requeued, or a task of its array did. */
static void forget_earlier_tries(const RunRecord *record) {
    g_autofree char *ending = record_path(record, ENDING_FILE);
    g_autofree char *summary = record_path(record, "summary.json");
    unlink(ending);
    unlink(summary);
}

static int run(const RunRecord *record, int task) {
    g_autofree char *log = task ? g_strdup_printf("task-%d.log", task) : NULL;
    g_auto(GStrv) words = more_words(record, task, log);
    const json_t *cpus = record_setting(record, "cpus");
    int asked = (int)json_integer_value(cpus ? cpus : record_setting(record, "slurm_cpus"));
    /* Slurm signals every process of a job, and a second SIGTERM would end `mlmm` before it has
     * saved its state. So none is sent from here. */
    ExecuteOptions plan = {.more_words = words,
                           .log = log,
                           .threads = asked ? asked : slurm_number("SLURM_CPUS_ON_NODE"),
                           .must_stop = is_interrupted,
                           .grace_ms = GRACE_MS};
    bool stopped = false;
    if (!task)
        forget_earlier_tries(record);
    RunEnding ending = execute(record, &plan, &stopped);
    Error error;
    if (!task && !ending_write(record, &ending, &error))
        fprintf(stderr, "%s\n", error.message);
    return ending.exit_code;
}

int slurm_job_main(const char *directory, bool is_part) {
    Error error;
    system_catch_interrupts();
    g_autoptr(RunRecord) record = record_load_from(directory, &error);
    if (record)
        return run(record, is_part ? slurm_number("SLURM_ARRAY_TASK_ID") : 0);
    fprintf(stderr, "%s\n", error.message);
    return EXIT_NOT_STARTED;
}
