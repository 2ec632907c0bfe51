#include "base/system.h"
#include "cli/main.h"
#include "math/instruction_set.h"

int main(int argc, char **argv) {
    (void)argc;
    system_hold_standard_streams();
    system_follow_server();
    system_outlive_file_limit();
    /* LLVM's idle threads would otherwise spin for 200 ms on the cores that a worker needs. */
    g_setenv("KMP_BLOCKTIME", "2", FALSE);
    Error error;
    return instruction_set_check(&error) ? mlmm_main(argv + 1) : error_report(&error);
}
