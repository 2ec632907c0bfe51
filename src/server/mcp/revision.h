/* The revisions of the Model Context Protocol, oldest first, so that they compare. */
#pragma once

#include <jansson.h>

typedef enum {
    REVISION_NONE,
    REVISION_2024_11_05,
    REVISION_2025_03_26, /* batches (here only), annotations, progress messages */
    REVISION_2025_06_18, /* titles, structured content, output schemas */
    REVISION_2025_11_25, /* bad arguments are tool errors */
    REVISION_2026_07_28, /* no handshake: each request names its revision */

    REVISION_LAST_LEGACY = REVISION_2025_11_25,
    REVISION_FIRST_MODERN = REVISION_2026_07_28,
    REVISION_LATEST = REVISION_2026_07_28,
} Revision;

/* REVISION_NONE if it is unknown or NULL. */
Revision revision_by_name(const char *name);
const char *revision_name(Revision revision);
/* Newest first. */
json_t *revision_names(void);
