#include "base/backends.h"

#include "base/file.h"

char *backends_directory(void) {
    const char *chosen = g_getenv("RETORT_BACKENDS");
    return chosen && chosen[0] ? path_absolute(chosen) : path_installed("share/retort/backends");
}
