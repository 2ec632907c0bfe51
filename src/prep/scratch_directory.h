/* A scratch directory in which AmberTools' programs run, and the log of what they said. Files in it
 * have names of our choosing, so that no user's text becomes part of a command or script. */
#pragma once

#include "base/subprocess.h"

typedef struct {
    char *directory;
    bool keep; /* it outlasts the workshop */
    GString *log;
} Workshop;

/* Fails, naming it, if a program is missing. */
bool workshop_has_amber_tools(Error *error);

/* A directory that is to be kept is made in the present one. */
bool workshop_open(Workshop *shop, bool keep, Error *error);
/* Safe on a zeroed workshop. */
void workshop_close(Workshop *shop);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workshop, workshop_close)

/* The caller frees it. */
char *workshop_path(const Workshop *shop, const char *name);
bool workshop_write(const Workshop *shop, const char *name, const GString *text, Error *error);
bool workshop_copy_in(const Workshop *shop, const char *path, const char *name, Error *error);
bool workshop_copy_out(const Workshop *shop, const char *name, const char *path, Error *error);
/* Appends a file's end to the log. */
void workshop_log_file(Workshop *shop, const char *name);

/* `words` are the name of a program of AmberTools and its arguments, and end with NULL. */
bool workshop_run(Workshop *shop, const char *const *words, ProgramResult *result, Error *error);
/* What a program that failed gave as its first reason, in one line. The caller frees it. */
char *workshop_complaint(const ProgramResult *result);
