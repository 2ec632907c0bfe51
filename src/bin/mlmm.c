/* The command line: a client of the shared library, which owns the process's signals. */
#include "base/system.h"

#include <retort/retort.h>
#include <stdio.h>

static void catch_interrupts(void *context) {
    (void)context;
    system_catch_interrupts();
}

int main(int argc, const char **argv) {
    (void)argc;
    system_hold_standard_streams();
    system_follow_server();
    system_outlive_file_limit();
    /* LLVM's idle threads would otherwise spin for 200 ms on the cores that a worker needs. */
    g_setenv("KMP_BLOCKTIME", "2", FALSE);
    RetortCaller caller = {.interrupt = &system_interrupt_flag,
                           .on_interruptible = catch_interrupts};
    RetortError error;
    RetortStatus status = retort_run(argv + 1, &caller, NULL, &error);
    /* The last line ends in the remedy, which is where a tool looks for it. */
    if (status != RETORT_OK)
        fprintf(stderr, "%s: %s%s%s\n", status == RETORT_INCOMPLETE ? "Incomplete" : "Error",
                error.message, error.hint[0] ? "; recover: " : "", error.hint);
    return (int)status;
}
