/* A server's ROOT sessions. With one client they have names, and there is a default one. Where
 * clients share the server, each session has a random handle that only its creator is told. */
#pragma once

#include "server/root/session.h"

#define DEFAULT_SESSION "default"

typedef struct {
    const char *python; /* NULL: see worker.c. It must outlive the sessions */
    bool rollback;      /* unless a session says otherwise */
    bool by_handle;
    int max_sessions;
    /* Nobody else can close a handle that its client has forgotten. So one that has been idle for
     * this long is closed when its place is needed. */
    double lease_seconds;
    int canvas_port;
} RootConfig;

typedef struct Sessions Sessions;

Sessions *sessions_new(uv_loop_t *loop, const RootConfig *config);
/* Closes them all. Their workers leave while the loop runs on. */
void sessions_free(Sessions *sessions);

/* `name` may be NULL for the default one. */
Session *sessions_find(const Sessions *sessions, const char *name, Error *error);
/* `name` may be NULL, to have one made. Returns the name, which lives as long as the session. */
const char *sessions_open(Sessions *sessions, const char *name, bool rollback, Error *error);
/* Under the name or the handle of one that has left a journal. */
Session *sessions_reopen(Sessions *sessions, const char *name, Error *error);
/* Releases a session that has been reset. The default one stays, unstarted. */
void sessions_remove(Sessions *sessions, const char *name);

/* An array that describes each session; with handles, only the one that `name` gives, if any. */
json_t *sessions_describe(const Sessions *sessions, const char *name);
