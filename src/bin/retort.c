#include "base/system.h"
#include "server/tools/runs_command.h"
#include "server/tools/serve.h"
#include "server/tools/setup.h"

#include <stdio.h>
#include <string.h>

static int dispatch(int argc, char **argv) {
    const char *word = argc > 1 ? argv[1] : "";
    if (strcmp(word, "serve") == 0)
        return serve_main("all", argv + 2);
#if RETORT_WITH_MLMM
    if (strcmp(word, "runs") == 0)
        return runs_main(argv + 2);
    if (strcmp(word, "install-backend") == 0)
        return install_backend_main(argv + 2);
#endif
    if (strcmp(word, "doctor") == 0)
        return doctor_main(argv + 2);
    if (strcmp(word, "config") == 0)
        return client_config_main(argv + 2);
    if (strcmp(word, "completion") == 0)
        return completion_main(argv + 2);
    if (strcmp(word, "--version") == 0) {
        puts("retort " RETORT_VERSION);
        return 0;
    }
    int asked = strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
    fputs("Usage: retort COMMAND [OPTIONS]\n\nAn MCP server for CERN ROOT and ML/MM (ONIOM) "
          "calculations.\n\nCommands:\n"
          "  serve            Serve MCP on standard input and output, or over HTTP.\n"
#if RETORT_WITH_MLMM
          "  runs             List, follow, cancel and clear ML/MM runs.\n"
          "  install-backend  Set up a machine-learned potential, or DFT on a GPU.\n"
#endif
          "  doctor           Try each part, and say how to fix what fails.\n"
          "  config           Print the entry for an MCP client.\n"
          "  completion       Print a script for the shell's completion.\n"
          "\nRun `retort COMMAND --help` for its options, or `retort --version`.\n",
          asked ? stdout : stderr);
    return asked ? 0 : 2;
}

int main(int argc, char **argv) {
    system_hold_standard_streams();
    return system_exit_code(dispatch(argc, argv));
}
