#include "base/python.h"

#include "base/backends.h"
#include "base/file.h"

static bool is_own(const char *python) {
    g_autofree char *share = path_installed("share/retort");
    g_autofree char *backends = backends_directory();
    return g_str_has_prefix(python, share) || g_str_has_prefix(python, backends);
}

char **python_environment(char **envp, const char *python) {
    if (!is_own(python))
        return envp;
    if (g_getenv("PYTHONPATH"))
        envp = g_environ_setenv(envp, "RETORT_PYTHONPATH", g_getenv("PYTHONPATH"), TRUE);
    return g_environ_unsetenv(g_environ_unsetenv(envp, "PYTHONHOME"), "PYTHONPATH");
}
