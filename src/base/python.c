#include "base/python.h"

#include "base/file.h"

static bool is_own(const char *python) {
    g_autofree char *share = path_installed("share/retort");
    const char *backends = g_getenv("RETORT_BACKENDS");
    g_autofree char *elsewhere = backends && backends[0] ? path_absolute(backends) : NULL;
    return g_str_has_prefix(python, share) || (elsewhere && g_str_has_prefix(python, elsewhere));
}

char **python_environment(char **envp, const char *python) {
    if (!is_own(python))
        return envp;
    if (g_getenv("PYTHONPATH"))
        envp = g_environ_setenv(envp, "RETORT_PYTHONPATH", g_getenv("PYTHONPATH"), TRUE);
    return g_environ_unsetenv(g_environ_unsetenv(envp, "PYTHONHOME"), "PYTHONPATH");
}
