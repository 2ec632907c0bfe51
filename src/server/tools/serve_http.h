/* `retort serve --http`: its options and its token. */
#pragma once

#include "options/settings.h"
#include "server/mcp/http_transport.h"

/* Without --http, refuses the options that need it. */
bool http_options_read(const Settings *settings, HttpOptions *options, Error *error);
void http_options_clear(HttpOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpOptions, http_options_clear)
