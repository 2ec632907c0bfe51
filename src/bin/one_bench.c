/* root_mcp_server and mlmm-mcp: `retort serve` with the bench that RETORT_BENCH names. */
#include "base/system.h"
#include "server/tools/serve.h"

int main(int argc, char **argv) {
    (void)argc;
    system_hold_standard_streams();
    return system_exit_code(serve_main(RETORT_BENCH, argv + 1));
}
