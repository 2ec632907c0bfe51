/* libmicrohttpd on libuv's loop, listening on loopback only. A handler may suspend its connection;
 * MHD_resume_connection wakes the loop. */
#pragma once

#include "base/error.h"

#include <microhttpd.h>
#include <uv.h>

typedef struct HttpDaemon HttpDaemon;

typedef struct {
    int port; /* 0: any that is free */
    MHD_AccessHandlerCallback on_request;
    MHD_RequestCompletedCallback on_completed; /* may be NULL */
    void *context;
} HttpDaemonOptions;

HttpDaemon *http_daemon_start(uv_loop_t *loop, const HttpDaemonOptions *plan, Error *error);
int http_daemon_port(const HttpDaemon *daemon);
/* No connection may be suspended. */
void http_daemon_stop(HttpDaemon *daemon);

/* A request's header, or NULL. */
const char *http_header(struct MHD_Connection *connection, const char *name);
/* Does Host name this machine, and Origin, if there is one, this very server? A web page can reach
 * loopback under a name of its own, so a request that fails this must be refused. The port in Host
 * is free, for a tunnel may change it. */
bool http_is_local(struct MHD_Connection *connection);

/* 256 random bits as hexadecimal text, which the caller frees. */
char *secret_new(void);
/* In a time that does not tell where they differ. `guess` may be NULL. */
bool secret_matches(const char *secret, const char *guess);
