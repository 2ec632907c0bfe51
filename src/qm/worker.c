#include "qm/worker.h"

#include "base/coprocess.h"
#include "base/file.h"

#include <stdint.h>

#define WATCH_HINT "run with -v 3 to see all that it prints, and check that there is enough memory"

enum { LONGEST_HEADER = 1 << 26 };

typedef struct {
    uint64_t n_bytes, n_numbers;
} Counts;

struct Worker {
    WorkerOptions options;
    char *title;
    Coprocess *coprocess;
};

static char **environment_for(const WorkerOptions *options) {
    static const char *const pools[] = {"OMP_NUM_THREADS", "MKL_NUM_THREADS",
                                        "OPENBLAS_NUM_THREADS"};
    g_autofree char *bin = g_path_get_dirname(options->python);
    g_autofree char *path =
        g_strjoin(":", bin, g_getenv("PATH") ? g_getenv("PATH") : "/usr/bin:/bin", NULL);
    g_autofree char *n_threads = g_strdup_printf("%d", options->n_threads);
    char **envp = g_environ_setenv(g_get_environ(), "PATH", path, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(pools); i++)
        envp = g_environ_setenv(envp, pools[i], n_threads, TRUE);
    /* Otherwise glibc returns each large tensor to the kernel, and a quarter of a gradient's time
     * goes to faulting pages in again. */
    envp = g_environ_setenv(envp, "MALLOC_MMAP_THRESHOLD_", "33554432", FALSE);
    return g_environ_setenv(envp, "MALLOC_TRIM_THRESHOLD_", "1073741824", FALSE);
}

Worker *worker_start(const WorkerOptions *options, const json_t *opening, Error *error) {
    g_autofree char *script = path_installed("share/retort/workers/backend_worker.py");
    g_auto(GStrv) envp = environment_for(options);
    const char *argv[] = {options->python, "-u", "-X", "utf8", script, NULL};
    g_autoptr(Worker) worker = g_new(Worker, 1);
    *worker =
        (Worker){*options, g_strdup(options->title),
                 coprocess_start(&(CoprocessOptions){argv, envp, options->show_output}, error)};
    json_auto_t *request = json_deep_copy(opening);
    json_object_set_new(request, "version", json_integer(WORKER_PROTOCOL));
    return worker->coprocess && worker_send(worker, request, NULL, 0, error)
               ? g_steal_pointer(&worker)
               : NULL;
}

void worker_free(Worker *worker) {
    if (!worker)
        return;
    coprocess_free(worker->coprocess);
    g_free(worker->title);
    g_free(worker);
}

static bool lost(const Worker *worker, Error *error) {
    if (error->kind == ERROR_INTERRUPTED)
        return false;
    Error end = *error;
    g_autofree char *words = coprocess_last_words(worker->coprocess);
    return fail(error, ERROR_SYSTEM, WATCH_HINT, "%s died: %s%s%s", worker->title, end.message,
                words[0] ? ", after printing: " : "", words);
}

bool worker_send(Worker *worker, const json_t *request, const double *numbers, size_t count,
                 Error *error) {
    g_autoptr(GString) message = json_to_line(request);
    Counts counts = {message->len, count};
    g_string_prepend_len(message, (const char *)&counts, sizeof counts);
    g_string_append_len(message, (const char *)numbers, (gssize)(count * sizeof *numbers));
    return coprocess_write(worker->coprocess, message->str, message->len, error) ||
           lost(worker, error);
}

static bool garbled(const Worker *worker, Error *error) {
    return fail(error, ERROR_SYSTEM, WATCH_HINT, "%s gave a reply of the wrong form",
                worker->title);
}

static bool read_header(Worker *worker, Counts *counts, json_t **header, Error *error) {
    if (!coprocess_read(worker->coprocess, counts, sizeof *counts, error))
        return lost(worker, error);
    if (counts->n_bytes > LONGEST_HEADER)
        return garbled(worker, error);
    g_autofree char *text = g_malloc(counts->n_bytes + 1);
    if (!coprocess_read(worker->coprocess, text, counts->n_bytes, error))
        return lost(worker, error);
    *header = json_loadb(text, counts->n_bytes, 0, NULL);
    return json_is_object(*header) || garbled(worker, error);
}

static bool refused(const Worker *worker, const json_t *reply, Error *error) {
    const char *word = json_get_string(reply, "kind");
    ErrorKind kind = g_strcmp0(word, "usage") == 0   ? ERROR_USAGE
                     : g_strcmp0(word, "input") == 0 ? ERROR_INPUT
                     : g_strcmp0(word, "scf") == 0   ? ERROR_SCF
                                                     : ERROR_SYSTEM;
    return fail(error, kind, json_get_string(reply, "hint"), "%s: %s", worker->title,
                json_get_string(reply, "error"));
}

static bool take_reply(Worker *worker, const json_t *reply, size_t sent, double *numbers,
                       size_t count, Error *error) {
    if (json_get_string(reply, "error"))
        return refused(worker, reply, error);
    if (sent != count)
        return garbled(worker, error);
    return coprocess_read(worker->coprocess, numbers, count * sizeof *numbers, error) ||
           lost(worker, error);
}

json_t *worker_receive(Worker *worker, double *numbers, size_t count, Error *error) {
    for (;;) {
        Counts counts;
        json_auto_t *message = NULL;
        if (!read_header(worker, &counts, &message, error))
            return NULL;
        const char *warning = json_get_string(message, "warning");
        const char *line = warning ? warning : json_get_string(message, "progress");
        if (!line)
            return take_reply(worker, message, counts.n_numbers, numbers, count, error)
                       ? json_incref(message)
                       : NULL;
        worker->options.tell(warning != NULL, line, worker->options.context);
    }
}
