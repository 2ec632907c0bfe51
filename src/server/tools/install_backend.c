/* `retort install-backend`: a conda environment for each backend, with its package from PyPI. */
#include "base/backends.h"
#include "base/file.h"
#include "base/python.h"
#include "base/subprocess.h"
#include "base/system.h"
#include "base/text.h"
#include "options/commands.h"
#include "options/help.h"
#include "server/tools/setup.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/file.h>
#include <unistd.h>

/* A copy of the file that an environment was made from, written once it is whole. */
#define STAMP ".installed"
#define ELSEWHERE "set RETORT_BACKENDS to another directory, now and whenever Retort runs"

typedef struct {
    const char *name;
    char *prefix;
    char *base, *requirements; /* the files for conda and for uv */
} Environment;

static void environment_clear(Environment *environment) {
    g_free(environment->prefix);
    g_free(environment->base);
    g_free(environment->requirements);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Environment, environment_clear)

static Environment environment_of(const char *directory, const char *name) {
    g_autofree char *files = path_installed("share/retort/workers/environments");
    return (Environment){
        name, g_build_filename(directory, name, NULL),
        g_build_filename(files, g_str_equal(name, "dft") ? "python.yml" : "torch.yml", NULL),
        g_strconcat(files, "/", name, ".txt", NULL)};
}

/* Where one is a shell's function, only its variable says where the program is. */
static char *find_installer(Error *error) {
    const char *names[] = {"micromamba", "mamba", g_getenv("MAMBA_EXE"), "conda",
                           g_getenv("CONDA_EXE")};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        char *path = names[i] && names[i][0] ? program_find(names[i]) : NULL;
        if (path)
            return path;
    }
    error_set(error, ERROR_NOT_FOUND, "install one of them: https://conda-forge.org/download/",
              "micromamba, mamba and conda are all missing");
    return NULL;
}

static bool run_visibly(const char *const *argv, Error *error) {
    g_auto(GStrv) envp = python_environment(subprocess_environment(argv[0]), argv[0]);
    const int streams[] = {-1, STDOUT_FILENO, STDERR_FILENO};
    Subprocess process;
    fflush(stdout);
    if (!subprocess_start(&process, argv, envp, NULL, streams, G_N_ELEMENTS(streams), error))
        return false;
    subprocess_wait(&process, INFINITY);
    g_autofree char *how = process_describe_exit(argv[0], process.exit);
    return carry_on(system_interrupted, error) &&
           (!(process.exit.code || process.exit.signal) ||
            fail(error, ERROR_SYSTEM,
                 "read its message above, check the network and the disk space, and try again",
                 "%s", how));
}

static bool has_base(const Environment *environment) {
    Error absent;
    g_autofree char *stamp = g_build_filename(environment->prefix, STAMP, NULL);
    g_autoptr(GString) wanted = file_read(environment->base, &absent);
    g_autoptr(GString) found = file_read(stamp, &absent);
    return wanted && found && g_string_equal(wanted, found);
}

static bool add_packages(const Environment *environment, Error *error) {
    g_autofree char *uv = g_build_filename(environment->prefix, "bin", "uv", NULL);
    g_autofree char *python = g_build_filename(environment->prefix, "bin", "python", NULL);
    return run_visibly((const char *[]){uv, "pip", "install", "--quiet", "--python", python,
                                        "--requirements", environment->requirements, NULL},
                       error);
}

/* Half an environment is removed, for Retort would take it for a whole one. A conda environment
 * cannot be moved into place, so an older one waits aside until the new one is whole. */
static bool create(const Environment *environment, Error *error) {
    const char *prefix = environment->prefix;
    g_autofree char *installer = find_installer(error);
    g_autofree char *stamp = g_build_filename(prefix, STAMP, NULL);
    if (!installer)
        return false;
    printf("Setting up %s in %s. This takes some minutes.\n", environment->name, prefix);
    g_autofree char *older = g_strconcat(prefix, ".older", NULL);
    if (directory_holds(prefix, STAMP)) {
        directory_remove(older);
        if (rename(prefix, older) != 0)
            return fail_errno(error, "move", prefix);
    }
    directory_remove(prefix);
    bool ok = run_visibly((const char *[]){installer, "env", "create", "--yes", "--prefix", prefix,
                                           "--file", environment->base, NULL},
                          error) &&
              add_packages(environment, error) && file_copy(environment->base, stamp, error);
    directory_remove(ok ? older : prefix);
    if (!ok && directory_holds(older, STAMP) && rename(older, prefix) == 0)
        printf("The earlier environment of %s stays in use.\n", environment->name);
    return ok;
}

/* The lock's file also marks an environment without a stamp as one of ours that was cut short. */
static bool install(const char *directory, const char *name, Error *error) {
    g_auto(Environment) environment = environment_of(directory, name);
    g_autofree char *mark = g_strconcat(directory, "/.", name, ".installing", NULL);
    if (directory_holds(directory, name) && !directory_holds(environment.prefix, STAMP) &&
        access(mark, F_OK) != 0)
        return fail(error, ERROR_INPUT, "move it away, or " ELSEWHERE,
                    "%s is there already, and Retort did not make it", environment.prefix);
    int lock = open(mark, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0)
        return fail_errno(error, "write", mark);
    bool is_mine = flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
    bool ok = is_mine ? (has_base(&environment) ? add_packages : create)(&environment, error)
                      : fail(error, ERROR_SYSTEM, "wait for that to end",
                             "%s is being set up by another process", name);
    if (is_mine)
        unlink(mark);
    close(lock);
    if (ok)
        printf("%s is set up. `retort doctor` tries it.\n", name);
    return ok;
}

static bool check_names(char *const *names, Error *error) {
    static const char *const known[] = {"aimnet2", "mace", "orb", "uma", "dft", NULL};
    const char *hint = "name one or more of aimnet2, mace, orb, uma and dft";
    for (char *const *name = names; *name; name++)
        if (!g_strv_contains(known, *name))
            return fail(error, ERROR_USAGE, hint, "there is no backend '%.80s' to set up", *name);
    return names[0] || fail(error, ERROR_USAGE, hint, "no backend is named");
}

static bool install_all(char *const *names, Error *error) {
    g_autofree char *directory = backends_directory();
    if (!check_names(names, error))
        return false;
    if (strchr(directory, ' '))
        return fail(error, ERROR_INPUT, ELSEWHERE,
                    "a conda environment cannot have a space in its path, as %s has", directory);
    if (!directory_create(directory, error)) {
        g_strlcpy(error->hint, ELSEWHERE, sizeof error->hint);
        return false;
    }
    system_catch_interrupts();
    while (*names && install(directory, *names, error))
        names++;
    return !*names;
}

int install_backend_main(char *const *words) {
    Error error;
    return help_if_asked("retort", &command_install_backend, words) || install_all(words, &error)
               ? 0
               : error_report(&error);
}
