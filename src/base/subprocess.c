#include "base/subprocess.h"

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N_STREAMS = 3, NOT_STARTED = 127, POLL_MICROSECONDS = 2000 };

static char **environment_of(const SubprocessOptions *options) {
    g_autofree char *own = g_path_get_dirname(options->argv[0]);
    g_autofree char *path = g_strjoin(":", own, "/usr/bin", "/bin", g_getenv("PATH"), NULL);
    char **envp = g_environ_setenv(g_get_environ(), "PATH", path, TRUE);
    return options->variable ? g_environ_setenv(envp, options->variable, options->value, TRUE)
                             : envp;
}

static int code_of(int status) {
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static _Noreturn void become_program(const SubprocessOptions *options, const int *streams,
                                     char **envp) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    for (int i = 0; i < N_STREAMS; i++)
        dup2(streams[options->merge ? MIN(i, 1) : i], i);
    if (!options->directory || chdir(options->directory) == 0)
        execve(options->argv[0], (char *const *)options->argv, envp);
    _exit(NOT_STARTED);
}

/* The kernel can signal a child when its parent dies, but not the child's own children, and tleap
 * and antechamber are scripts that start others. So a keeper takes that signal, and ends the
 * program's whole process group. It is outside our group, which a server kills as one. */
static _Noreturn void become_keeper(const SubprocessOptions *options, const int *streams,
                                    char **envp, pid_t parent) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGTERM);
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_SETMASK, &awaited, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    pid_t program = getppid() == parent ? fork() : -1;
    if (program == 0)
        become_program(options, streams, envp);
    if (program < 0)
        _exit(NOT_STARTED);
    setpgid(program, program);
    siginfo_t info = {0};
    while (
        sigwaitinfo(&awaited, &info) != SIGTERM &&
        (info.si_signo != SIGCHLD || info.si_code == CLD_STOPPED || info.si_code == CLD_CONTINUED))
        continue;
    int status = 0;
    kill(-program, SIGKILL);
    waitpid(program, &status, 0);
    _exit(code_of(status));
}

static int wait_for(pid_t keeper) {
    int status = 0;
    while (waitpid(keeper, &status, WNOHANG) == 0) {
        if (system_interrupted())
            kill(keeper, SIGTERM);
        g_usleep(POLL_MICROSECONDS);
    }
    return code_of(status);
}

static bool give_input(int stream, const GString *input) {
    errno = ENOSPC; /* which is what a short write means */
    return !input || pwrite(stream, input->str, input->len, 0) == (ssize_t)input->len;
}

static bool run_on(const SubprocessOptions *options, const int *streams, SubprocessResult *result,
                   Error *error) {
    if (streams[0] < 0 || streams[1] < 0 || streams[2] < 0 ||
        !give_input(streams[0], options->input))
        return fail_errno(error, "write to", g_get_tmp_dir());
    g_auto(GStrv) envp = environment_of(options);
    pid_t parent = getpid();
    pid_t keeper = fork();
    if (keeper == 0)
        become_keeper(options, streams, envp, parent);
    if (keeper < 0)
        return fail_errno(error, "start", options->argv[0]);
    result->code = wait_for(keeper);
    result->output = descriptor_read_tail(streams[1], FILE_MAX_BYTES);
    result->complaints = descriptor_read_tail(streams[2], FILE_MAX_BYTES);
    if (system_interrupted())
        return fail(error, ERROR_INTERRUPTED, NULL, "interrupted");
    /* On a full disk, tleap cuts its files short and says nothing. */
    return directory_check_room(g_get_tmp_dir(), error) &&
           (!options->directory || directory_check_room(options->directory, error));
}

int subprocess_open_stream(void) {
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "retort-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0)
        unlink(path);
    return fd;
}

bool subprocess_run(const SubprocessOptions *options, SubprocessResult *result, Error *error) {
    int streams[N_STREAMS];
    for (int i = 0; i < N_STREAMS; i++)
        streams[i] = subprocess_open_stream();
    bool ok = run_on(options, streams, result, error);
    for (int i = 0; i < N_STREAMS; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return ok;
}

void subprocess_result_clear(SubprocessResult *result) {
    if (result->output)
        g_string_free(result->output, TRUE);
    if (result->complaints)
        g_string_free(result->complaints, TRUE);
    *result = (SubprocessResult){0};
}

char *program_find(const char *name) {
    g_autofree char *directory = path_installed("share/retort/environment/bin");
    g_autofree char *own = g_build_filename(directory, name, NULL);
    char *path = g_find_program_in_path(own);
    return path ? path : g_find_program_in_path(name);
}

GString *subprocess_run_worker(const char *script, const char *const *words, const GString *input,
                               const char *hint, Error *error) {
    g_autofree char *python = program_find("python3");
    if (!python) {
        error_set(error, ERROR_SYSTEM, "run `make` in Retort's directory", "python3 was not found");
        return NULL;
    }
    g_autofree char *directory = path_installed("share/retort/workers");
    g_autofree char *path = g_build_filename(directory, script, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, python, "-I", "-X", "utf8", path, NULL);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(SubprocessResult) result = {0};
    if (!subprocess_run(&(SubprocessOptions){.argv = (const char *const *)argv, .input = input},
                        &result, error))
        return NULL;
    if (result.code == 0)
        return g_steal_pointer(&result.output);
    const char *last = text_last_line(result.complaints->str);
    if (g_str_has_prefix(last, "ModuleNotFoundError") || !last[0])
        error_set(
            error, ERROR_SYSTEM,
            "run `make` in Retort's directory, which installs gemmi and PDBFixer from conda-forge",
            "%s ended with status %d: %.300s", script, result.code, last);
    else
        error_set(error, ERROR_INPUT, hint, "%.600s", last);
    return NULL;
}
