/* root_mcp_server and mlmm-mcp: `retort serve` with the bench that RETORT_BENCH names. */
#include "server/tools/serve.h"

int main(int argc, char **argv) {
    (void)argc;
    return serve_main(RETORT_BENCH, argv + 1);
}
