/* A subprocess that is spoken to over a socket, its descriptor 3, with calls that block. */
#pragma once

#include "base/error.h"

typedef struct Coprocess Coprocess;

typedef struct {
    const char *const *argv; /* argv[0] is a path */
    char **envp;
    bool show_output; /* on our standard error; otherwise it is kept for coprocess_last_words */
} CoprocessOptions;

Coprocess *coprocess_start(const CoprocessOptions *options, Error *error);
/* Closes the socket, and kills the child if it does not then end by itself. */
void coprocess_free(Coprocess *coprocess);

/* These fail if the child has ended, with how it did, or if the run is interrupted. The child is
 * gone after either. */
bool coprocess_write(Coprocess *coprocess, const void *data, size_t size, Error *error);
bool coprocess_read(Coprocess *coprocess, void *data, size_t size, Error *error);

/* The last line that it printed, or "". The caller frees it. */
char *coprocess_last_words(const Coprocess *coprocess);
