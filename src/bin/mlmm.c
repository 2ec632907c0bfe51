#include "base/system.h"
#include "cli/main.h"
#include "math/instruction_set.h"

typedef struct {
    char *const *words;
    int exit_code;
} Invocation;

static void *run(void *context) {
    Invocation *invocation = context;
    invocation->exit_code = mlmm_main(invocation->words);
    return NULL;
}

int main(int argc, char **argv) {
    (void)argc;
    system_hold_standard_streams();
    system_follow_server();
    system_outlive_file_limit();
    /* LLVM's idle threads would otherwise spin for 200 ms on the cores that a worker needs. */
    g_setenv("KMP_BLOCKTIME", "2", FALSE);
    Error error;
    if (!instruction_set_check(&error))
        return error_report(&error);
    system_widen_openmp_stacks();
    Invocation invocation = {argv + 1, 0};
    pthread_join(system_start_thread(run, &invocation), NULL); /* for the sake of its stack */
    return invocation.exit_code;
}
