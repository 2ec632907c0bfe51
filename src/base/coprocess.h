/* A child process that is spoken to over a socket, its descriptor 3, with calls that block. It dies
 * with the thread that started it. */
#pragma once

#include "base/error.h"

typedef struct Partner Partner;

typedef struct {
    const char *const *argv; /* argv[0] is a path */
    char **envp;
    bool show_output; /* on our standard error; otherwise it is kept for partner_last_words */
} PartnerPlan;

Partner *partner_start(const PartnerPlan *plan, Error *error);
/* Closes the socket, and kills the child if it does not then end by itself. */
void partner_free(Partner *partner);

/* These fail if the child has ended, with how it did, or if the run is interrupted. The child is
 * gone after either. */
bool partner_write(Partner *partner, const void *data, size_t size, Error *error);
bool partner_read(Partner *partner, void *data, size_t size, Error *error);

/* The last line that it printed, or "". The caller frees it. */
char *partner_last_words(const Partner *partner);
