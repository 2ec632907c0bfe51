/* One output stream of a cell. Its beginning and end stay in memory; if there is more than a reply
 * can hold, the whole goes to a file. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct {
    GString *head, *tail; /* the tail is what follows the head, less any middle that was dropped */
    size_t total;         /* bytes */
    FILE *file;
    char *path; /* NULL until something has been cut, or if no file could be made */
    size_t saved;
} Capture;

void capture_init(Capture *capture);
void capture_clear(Capture *capture);
void capture_add(Capture *capture, const char *data, size_t length);

/* All of it if that is at most `limit` bytes; else both ends, around a note that names the file. */
GString *capture_excerpt(Capture *capture, size_t limit);
