/* What a process asks of the operating system about itself and the machine. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <signal.h>

/* Seconds on a clock that never goes back. */
double system_seconds(void);

/* The `environment` object of a summary: device, cpu, n_cpus, ram_gb. */
json_t *system_describe(void);

/* From now on the first SIGINT or SIGTERM only sets a flag, so that work can stop in good order;
 * a second one ends the process. It is for programs: the library leaves signals alone. */
void system_catch_interrupts(void);
extern volatile sig_atomic_t system_interrupt_flag;
/* By the flag of this thread's call (call_context.h), or else by that one. */
bool system_interrupted(void);

/* From now on a write beyond `ulimit -f` fails as on a full disk, and does not end the process. */
void system_outlive_file_limit(void);

/* Keeps a standard descriptor that is closed from being given to a file, which would then receive
 * what is printed. Printing to it fails. */
void system_hold_standard_streams(void);
/* Flushes standard output, and fails if any write to it has. */
bool system_check_output(Error *error);
/* A program's exit code, which is not 0 if its output was lost. */
int system_exit_code(int code);

/* If a server started this process (RETORT_SERVER_PID), dies with it, even on SIGKILL. */
void system_follow_server(void);
