/* The public functions for subcommands. */
#include "cli/main.h"
#include "cli/summary.h"
#include "library/entry.h"
#include "math/instruction_set.h"

const char *retort_version(void) {
    return RETORT_VERSION;
}

void retort_free(char *text) {
    g_free(text);
}

RetortStatus retort_run(const char *const *words, const RetortCaller *caller, char **summary,
                        RetortError *error) {
    Call call;
    call_init(&call, caller);
    ENTER_LIBRARY(&call);
    Error problem = {0};
    json_auto_t *fields = NULL;
    int status = instruction_set_check(&problem)
                     ? mlmm_main((char *const *)words, summary ? &fields : NULL, &problem)
                     : summary_exit_code(&problem);
    call_context_clear(&call.context);
    if (summary)
        *summary = entry_json(fields);
    return status ? entry_fail(error, status, &problem) : RETORT_OK;
}
