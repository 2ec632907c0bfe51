/* Errors travel with the call: the caller owns an Error, and a function that fails fills it and
 * returns false or NULL. An agent must be able to act on the text, so a message names the file
 * and the place, and the hint says what to do next. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    ERROR_NONE,
    ERROR_USAGE,     /* a bad option or setting */
    ERROR_INPUT,     /* a file's content is wrong, or inputs contradict each other */
    ERROR_NOT_FOUND, /* a file is missing */
    ERROR_SYSTEM,    /* any other refusal by the operating system */
    ERROR_SCF,
    ERROR_SEARCH,
    ERROR_ZERO_STEP,
    ERROR_INTERRUPTED,
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[1024];
    char hint[512]; /* empty if there is no remedy */
} Error;

void error_set(Error *error, ErrorKind kind, const char *hint, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Sets the error and evaluates to false: `return fail(error, kind, hint, format, ...)`. */
#define fail(...) (error_set(__VA_ARGS__), false)

/* Describes errno as "cannot <action> <path>: <reason>". */
void error_set_errno(Error *error, const char *action, const char *path);
#define fail_errno(...) (error_set_errno(__VA_ARGS__), false)

/* Puts context, such as a file or an option, in front of the message. */
void error_prefix(Error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints it on standard error, and returns an exit code: 2 for misuse, else 1. */
int error_report(const Error *error);

/* "message; recover: hint" on one line, in valid UTF-8. The caller frees it. */
char *error_text(const Error *error);

/* Fails, as interrupted, if `cancelled` (which may be NULL) says so. */
bool carry_on(bool (*cancelled)(void), Error *error);
