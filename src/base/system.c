#include "base/system.h"

#include "base/call_context.h"
#include "base/json.h"
#include "base/text.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <uv.h>

volatile sig_atomic_t system_interrupt_flag;

double system_seconds(void) {
    return 1e-6 * (double)g_get_monotonic_time();
}

json_t *system_describe(void) {
    uv_cpu_info_t *cpus = NULL;
    int n_cpus = 0;
    uv_cpu_info(&cpus, &n_cpus);
    double ram_gb = (double)uv_get_total_memory() / (1 << 30);
    json_t *machine = json_pack("{s:s, s:o, s:i, s:f}", "device", "cpu", "cpu",
                                json_text(n_cpus ? cpus[0].model : "unknown"), "n_cpus",
                                (int)g_get_num_processors(), "ram_gb", round(ram_gb * 10) / 10);
    uv_free_cpu_info(cpus, n_cpus);
    return machine;
}

static void note_interrupt(int number) {
    (void)number;
    system_interrupt_flag = 1;
}

void system_catch_interrupts(void) {
    struct sigaction action = {.sa_handler = note_interrupt,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool system_interrupted(void) {
    const volatile sig_atomic_t *of_call = call_context()->interrupt;
    return of_call ? *of_call : system_interrupt_flag;
}

void system_outlive_file_limit(void) {
    signal(SIGXFSZ, SIG_IGN);
}

void system_hold_standard_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

bool system_check_output(Error *error) {
    if (fflush(stdout) != 0)
        return fail_errno(error, "write to", "standard output");
    return !ferror(stdout) || fail(error, ERROR_SYSTEM, "send it to a place that has room",
                                   "some of what was written to standard output is lost");
}

int system_exit_code(int code) {
    Error error;
    return code || system_check_output(&error) ? code : error_report(&error);
}

void system_follow_server(void) {
    const char *text = g_getenv("RETORT_SERVER_PID");
    int server = 0;
    if (!text || !span_to_int(span_of(text), &server))
        return;
    g_unsetenv("RETORT_SERVER_PID");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != server) /* it died before the line above */
        raise(SIGKILL);
}
