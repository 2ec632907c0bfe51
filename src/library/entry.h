/* The way in and out of the library, which leaves the caller's thread as it found it. */
#pragma once

#include "base/call_context.h"
#include "base/json.h"

#include <retort/retort.h>

/* A subcommand's run, or a calculator's life. It must stay where it is. */
typedef struct {
    RetortCaller caller;
    CallContext context;
} Call;

void call_init(Call *call, const RetortCaller *caller);

typedef struct {
    CallScope scope;
    int n_threads; /* OpenMP's, as the caller had them */
} Entry;

Entry entry_begin(Call *call);
void entry_end(const Entry *entry);
/* Until the end of the block. */
#define ENTER_LIBRARY(call)                                                                        \
    G_GNUC_UNUSED __attribute__((cleanup(entry_end))) Entry entry = entry_begin(call)

/* Fills in `out`, and returns `status`. */
RetortStatus entry_fail(RetortError *out, int status, const Error *error);
/* As text for retort_free. */
char *entry_json(const json_t *value);
