#include "base/subprocess.h"

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N_STREAMS = 3, MOST_FDS = 4, NOT_STARTED = 127, POLL_MICROSECONDS = 1000 };

typedef struct {
    const char *const *argv;
    char **envp;
    const char *directory;
    const int *fds;
    int n_fds;
    pid_t parent;
} Launch;

char *process_describe_exit(const char *who, ProcessExit exit) {
    static const char *const names[] = {
        [SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGILL] = "SIGILL",
        [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",
        [SIGKILL] = "SIGKILL", [SIGSEGV] = "SIGSEGV", [SIGTERM] = "SIGTERM"};
    if (!exit.signal)
        return g_strdup_printf("%s exited with status %d", who, exit.code);
    const char *name = (size_t)exit.signal < G_N_ELEMENTS(names) ? names[exit.signal] : NULL;
    return g_strdup_printf("%s was killed by %s (signal %d, %s)", who, name ? name : "a signal",
                           exit.signal, g_strsignal(exit.signal));
}

char **subprocess_environment(const char *path) {
    g_autofree char *own = g_path_get_dirname(path);
    const char *given = g_getenv("PATH");
    g_autofree char *search =
        g_strconcat(own, given && given[0] ? ":" : "", given ? given : "", ":/usr/bin:/bin", NULL);
    return g_environ_setenv(g_get_environ(), "PATH", search, TRUE);
}

/* As fork, without the handlers of pthread_atfork. OpenBLAS's stops its threads, which can hang
 * another thread of ours, or of the user's NumPy, that is using them. */
static pid_t fork_without_handlers(void) {
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

static _Noreturn void become_program(const Launch *launch) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    int copies[MOST_FDS]; /* out of the way of the numbers that they are to get */
    for (int i = 0; i < launch->n_fds; i++)
        copies[i] = fcntl(launch->fds[i] < 0 ? open("/dev/null", O_RDWR) : launch->fds[i], F_DUPFD,
                          MOST_FDS);
    for (int i = 0; i < launch->n_fds; i++)
        dup2(copies[i], i);
    g_closefrom(launch->n_fds);
    if (!launch->directory || chdir(launch->directory) == 0)
        execve(launch->argv[0], (char *const *)launch->argv, launch->envp);
    _exit(NOT_STARTED);
}

static _Noreturn void end_as(int status) {
    if (WIFSIGNALED(status)) {
        sigset_t none;
        sigemptyset(&none);
        prctl(PR_SET_DUMPABLE, 0);
        signal(WTERMSIG(status), SIG_DFL);
        sigprocmask(SIG_SETMASK, &none, NULL);
        kill((pid_t)syscall(SYS_getpid),
             WTERMSIG(status)); /* an old glibc remembers the parent's */
    }
    _exit(WEXITSTATUS(status));
}

/* The kernel can signal a child when its parent dies, but not the child's own children, and tleap,
 * antechamber and ASE calculators start others. So a keeper takes that signal, and ends the
 * program's whole process group. It is outside our group, which a server kills as one. */
static _Noreturn void become_keeper(const Launch *launch) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGTERM);
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_SETMASK, &awaited, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    pid_t program = getppid() == launch->parent ? fork_without_handlers() : -1;
    if (program == 0)
        become_program(launch);
    if (program < 0)
        _exit(NOT_STARTED);
    setpgid(program, program);
    g_closefrom(0); /* or a socket would not close, nor a directory's lock lift */
    siginfo_t info = {0};
    while (
        sigwaitinfo(&awaited, &info) != SIGTERM &&
        (info.si_signo != SIGCHLD || info.si_code == CLD_STOPPED || info.si_code == CLD_CONTINUED))
        continue;
    int status = 0;
    kill(-program, SIGKILL);
    waitpid(program, &status, 0);
    end_as(status);
}

bool subprocess_start(Subprocess *process, const char *const *argv, char **envp,
                      const char *directory, const int *fds, int n_fds, Error *error) {
    g_assert(n_fds <= MOST_FDS);
    Launch launch = {argv, envp, directory, fds, n_fds, getpid()};
    pid_t keeper = fork_without_handlers();
    if (keeper == 0)
        become_keeper(&launch);
    *process = (Subprocess){.keeper = MAX(keeper, 0)};
    return keeper > 0 || fail_errno(error, "start", argv[0]);
}

bool subprocess_has_ended(Subprocess *process) {
    int status = 0;
    if (process->keeper && waitpid(process->keeper, &status, WNOHANG) != 0)
        *process =
            (Subprocess){0, {WEXITSTATUS(status), WIFSIGNALED(status) ? WTERMSIG(status) : 0}};
    return !process->keeper;
}

void subprocess_wait(Subprocess *process, double seconds) {
    double deadline = system_seconds() + seconds;
    while (!subprocess_has_ended(process)) {
        if (system_interrupted() || system_seconds() >= deadline)
            kill(process->keeper, SIGTERM);
        g_usleep(POLL_MICROSECONDS);
    }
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
    g_auto(GStrv) envp = subprocess_environment(options->argv[0]);
    if (options->variable)
        envp = g_environ_setenv(envp, options->variable, options->value, TRUE);
    int fds[] = {streams[0], streams[1], streams[options->merge ? 1 : 2]};
    Subprocess process;
    if (!subprocess_start(&process, options->argv, envp, options->directory, fds, N_STREAMS, error))
        return false;
    subprocess_wait(&process, INFINITY);
    result->code = process.exit.signal ? 128 + process.exit.signal : process.exit.code;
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
        error_set(error, ERROR_SYSTEM, "install Retort again", "python3 was not found");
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
        error_set(error, ERROR_SYSTEM, "install Retort again, which brings the workers' libraries",
                  "%s ended with status %d: %.300s", script, result.code, last);
    else
        error_set(error, ERROR_INPUT, hint, "%.600s", last);
    return NULL;
}
