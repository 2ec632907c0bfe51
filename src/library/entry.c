#include "library/entry.h"

#include <cblas.h>
#include <omp.h>

/* OpenBLAS has one number of threads for the process, which NumPy may share and our engines set. */
G_LOCK_DEFINE_STATIC(entries);
static int n_entries, callers_blas_threads;

static void print(bool is_warning, const char *text, void *data) {
    const RetortCaller *caller = data;
    caller->print(is_warning ? RETORT_WARNING : RETORT_OUTPUT, text, caller->context);
}

static void on_interruptible(void *data) {
    const RetortCaller *caller = data;
    if (caller->on_interruptible)
        caller->on_interruptible(caller->context);
}

void call_init(Call *call, const RetortCaller *caller) {
    *call = (Call){.caller = caller ? *caller : (RetortCaller){0}};
    call->context = (CallContext){call->caller.print ? print : NULL, on_interruptible,
                                  call->caller.interrupt, .data = &call->caller};
}

Entry entry_begin(Call *call) {
    G_LOCK(entries);
    if (n_entries++ == 0)
        callers_blas_threads = openblas_get_num_threads();
    G_UNLOCK(entries);
    return (Entry){call_scope_enter(&call->context), omp_get_max_threads()};
}

void entry_end(const Entry *entry) {
    G_LOCK(entries);
    if (--n_entries == 0)
        openblas_set_num_threads(callers_blas_threads);
    G_UNLOCK(entries);
    omp_set_num_threads(entry->n_threads);
    call_scope_leave(&entry->scope);
}

static void copy_line(char *out, size_t size, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const char *end = NULL;
    g_strlcpy(out, g_strdelimit(valid, "\r\n", ' '), size);
    g_utf8_validate(out, -1, &end); /* the cut may have split a character */
    out[end - out] = '\0';
}

RetortStatus entry_fail(RetortError *out, int status, const Error *error) {
    out->status = (RetortStatus)status;
    copy_line(out->message, sizeof out->message, error->message);
    copy_line(out->hint, sizeof out->hint, error->hint);
    return out->status;
}

char *entry_json(const json_t *value) {
    return value ? g_string_free(json_to_line(value), FALSE) : NULL;
}
