/* Canvases in a browser. The worker leaves each as a JSON file (gallery.py), and the server serves
 * those, so that the page stays up whatever a cell does. Each session has a site of its own, at
 * http://127.0.0.1:<port>/<secret>/. */
#pragma once

#include "base/json.h"

#include <uv.h>

typedef struct Web Web;
typedef struct Site Site;

/* It listens only once there is a canvas; with `port` 0, on any that is free. */
Web *web_new(uv_loop_t *loop, int port);
/* Its sites must have been freed. */
void web_free(Web *web);

Site *site_new(Web *web);
/* The pictures stay, for results have named them. */
void site_free(Site *site);
/* Where the worker puts its files. It need not exist yet. */
const char *site_directory(Site *site);
/* Shows no canvas until the worker writes again. */
void site_empty(Site *site);
/* Gives each of an outcome's canvases its URL in place of its number, or says why not. */
void site_link_canvases(Site *site, json_t *outcome);
