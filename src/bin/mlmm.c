#include "base/system.h"
#include "cli/main.h"
#include "mm/kernel.h"

int main(int argc, char **argv) {
    (void)argc;
    system_follow_server();
    system_outlive_file_limit();
    /* LLVM's idle threads would otherwise spin for 200 ms on the cores that a worker needs. */
    g_setenv("KMP_BLOCKTIME", "2", FALSE);
    Error error;
    return kernel_check_choice(&error) ? mlmm_main(argv + 1) : error_report(&error);
}
