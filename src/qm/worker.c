#include "qm/worker.h"

#include "base/backends.h"
#include "base/coprocess.h"
#include "base/file.h"
#include "base/python.h"
#include "base/subprocess.h"
#include "base/text.h"

#include <stdint.h>
#include <string.h>

#define WATCH_HINT "run with -v 3 to see all that it prints, and check that there is enough memory"

enum { LONGEST_HEADER = 1 << 26 };

typedef struct {
    uint64_t n_bytes, n_numbers;
} Counts;

struct Worker {
    Log log;
    char *title;
    Coprocess *coprocess;
    json_t *description; /* its first reply */
};

static char *find_python(const char *backend, const char *chosen) {
    if (chosen)
        return g_find_program_in_path(chosen);
    g_autofree char *directory = backends_directory();
    g_autofree char *own = g_build_filename(directory, backend, "bin", "python", NULL);
    char *python = g_find_program_in_path(own);
    return python || words_contain(BACKENDS_WITH_ENVIRONMENT, backend) ? python
                                                                       : program_find("python3");
}

static char *setup_hint(const char *backend) {
    if (words_contain(BACKENDS_WITH_ENVIRONMENT, backend))
        return g_strdup_printf("run `retort install-backend %s`, or name a Python that "
                               "has the package with --backend-python",
                               backend);
    return g_strdup(strcmp(backend, "custom") == 0
                        ? "name a Python that has ASE and the calculator with --backend-python"
                        : "install Retort again");
}

static char *require_python(const WorkerOptions *options, Error *error) {
    char *python = find_python(options->backend, options->python);
    g_autofree char *hint = setup_hint(options->backend);
    if (!python && options->python)
        error_set(error, ERROR_NOT_FOUND, "give the path of a Python interpreter",
                  "there is no program %s", options->python);
    else if (!python)
        error_set(error, ERROR_NOT_FOUND, hint, "the backend %s is not set up", options->backend);
    return python;
}

bool worker_check(const WorkerOptions *options, Error *error) {
    g_autofree char *python = require_python(options, error);
    return python != NULL;
}

json_t *worker_opening(QmMolecule molecule) {
    json_t *numbers = json_array();
    for (int i = 0; i < molecule.n_atoms; i++)
        json_array_append_new(numbers, json_integer(molecule.numbers[i]));
    return json_pack("{s:o, s:i, s:i}", "numbers", numbers, "charge", molecule.charge,
                     "multiplicity", molecule.multiplicity);
}

/* JSON holds only UTF-8, so the name is percent-encoded. */
void worker_opening_add_path(json_t *opening, const char *key, const char *path) {
    g_autofree char *encoded = g_uri_escape_string(path, "/", FALSE);
    json_auto_t *paths = json_pack("{s:{s:s}}", "paths", key, encoded);
    json_object_update_recursive(opening, paths);
}

static char **environment_for(const char *python, int threads) {
    static const char *const pools[] = {"OMP_NUM_THREADS", "MKL_NUM_THREADS",
                                        "OPENBLAS_NUM_THREADS"};
    g_autofree char *n_threads = g_strdup_printf("%d", threads);
    char **envp = python_environment(subprocess_environment(python), python);
    for (size_t i = 0; i < G_N_ELEMENTS(pools); i++)
        envp = g_environ_setenv(envp, pools[i], n_threads, TRUE);
    /* Otherwise glibc returns each large tensor to the kernel, and a quarter of a gradient's time
     * goes to faulting pages in again. */
    envp = g_environ_setenv(envp, "MALLOC_MMAP_THRESHOLD_", "33554432", FALSE);
    return g_environ_setenv(envp, "MALLOC_TRIM_THRESHOLD_", "1073741824", FALSE);
}

static bool open_backend(Worker *worker, const char *backend, const json_t *opening, Error *error) {
    g_autofree char *hint = setup_hint(backend);
    json_auto_t *request = json_pack("{s:i, s:s, s:s}", "version", WORKER_PROTOCOL, "backend",
                                     backend, "setup_hint", hint);
    json_object_update_new(request, json_deep_copy(opening));
    if (worker_request(worker, request, NULL, 0, error))
        worker->description = worker_receive(worker, NULL, 0, error);
    return worker->description != NULL;
}

Worker *worker_launch(const WorkerOptions *options, const json_t *opening, Error *error) {
    g_autofree char *python = require_python(options, error);
    if (!python)
        return NULL;
    g_autofree char *script = path_installed("share/retort/workers/backend_worker.py");
    g_auto(GStrv) envp = environment_for(python, options->n_threads);
    const char *argv[] = {python, "-u", "-X", "utf8", script, NULL};
    const char *name = g_str_equal(options->backend, "custom") ? "--calc-file" : options->backend;
    CoprocessOptions process = {argv, envp, options->log.verbosity >= LOG_DETAIL};
    g_autoptr(Worker) worker = g_new(Worker, 1);
    *worker = (Worker){options->log, g_strdup_printf("the %s worker", name),
                       coprocess_start(&process, error), NULL};
    return worker->coprocess && open_backend(worker, options->backend, opening, error)
               ? g_steal_pointer(&worker)
               : NULL;
}

const char *worker_title(const Worker *worker) {
    return worker->title;
}

static void copy_text(const json_t *object, const char *key, char *out, size_t size) {
    const char *text = json_get_string(object, key);
    g_strlcpy(out, text ? text : "", size);
}

QmRuntime worker_runtime(const Worker *worker) {
    const json_t *gpu = json_object_get(worker->description, "gpu");
    QmRuntime runtime = {.gpu_memory = json_get_number(gpu, "gpu_vram_gb")};
    copy_text(worker->description, "package", runtime.package, sizeof runtime.package);
    copy_text(worker->description, "precision", runtime.precision, sizeof runtime.precision);
    copy_text(gpu, "gpu_name", runtime.gpu_name, sizeof runtime.gpu_name);
    copy_text(gpu, "cuda_version", runtime.cuda_version, sizeof runtime.cuda_version);
    return runtime;
}

bool worker_has_hessian(const Worker *worker) {
    return json_is_true(json_object_get(worker->description, "has_hessian"));
}

void worker_free(Worker *worker) {
    if (!worker)
        return;
    coprocess_free(worker->coprocess);
    json_decref(worker->description);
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

bool worker_request(Worker *worker, const json_t *request, const double *numbers, size_t count,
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
        if (warning)
            log_warning(&worker->log, "%s", line);
        else
            log_line(&worker->log, LOG_PROGRESS, "%s", line);
    }
}
