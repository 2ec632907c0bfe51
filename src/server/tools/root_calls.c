#include "server/tools/root_calls.h"

#include "base/file.h"
#include "server/event/loop.h"

#include <math.h>

/* Some clients refuse a reply of over 1 MB, and base64 adds a third. */
enum { IMAGES_MAX_BYTES = 700000, UNCLAIMED_MAX = 1000 };
/* For fields that are added to a result after it has been cut to size. */
enum { RESERVED_BYTES = 400 };

typedef struct {
    RootBench *bench;
    char *session_name;
    json_int_t number;
    Cell *cell;     /* NULL once it has ended */
    json_t *result; /* from then on */
    json_t *extra;
    McpCall *call; /* NULL while nobody waits */
    Timer *patience;
    bool is_code, without_images, has_outlasted;
} Job;

const char *root_session_name(const json_t *arguments) {
    const char *name = json_get_string(arguments, "session");
    return name ? name : DEFAULT_SESSION;
}

static void free_job(Job *job) {
    if (job->has_outlasted)
        g_queue_remove(&job->bench->unclaimed, job);
    timer_free(job->patience);
    json_decref(job->result);
    json_decref(job->extra);
    g_free(job->session_name);
    g_free(job);
}

static void add_images(McpCall *call, json_t *result) {
    const json_t *canvases = json_object_get(result, "canvases");
    size_t room = IMAGES_MAX_BYTES;
    for (size_t i = 0; i < json_array_size(canvases); i++) {
        json_t *canvas = json_array_get(canvases, i);
        Error error;
        g_autoptr(GString) png = file_read(json_get_string(canvas, "path"), &error);
        if (png && png->len <= room) {
            room -= png->len;
            mcp_call_add_png(call, g_steal_pointer(&png));
        } else {
            json_object_set_new(canvas, "shown", json_false());
        }
    }
}

/* Only root_python and root_cpp promise every field. */
static json_t *without_blanks(const json_t *result) {
    json_t *terse = json_copy((json_t *)result);
    static const char *const keys[] = {"stdout", "stderr",    "error",   "error_type",
                                       "value",  "timed_out", "messages"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *value = json_object_get(terse, keys[i]);
        if (!json_is_true(value) && !json_string_length(value) && !json_array_size(value))
            json_object_del(terse, keys[i]);
    }
    return terse;
}

static void answer(Job *job, json_t *result) {
    json_t *reply = job->is_code ? json_copy(result) : without_blanks(result);
    if (job->has_outlasted)
        json_object_set_new(reply, "cell", json_integer(job->number));
    timer_stop(job->patience);
    if (!job->without_images)
        add_images(job->call, reply);
    mcp_call_finish(g_steal_pointer(&job->call), reply,
                    !json_is_true(json_object_get(reply, "ok")));
}

static void deliver(Job *job) {
    if (json_is_true(json_object_get(job->result, "ok")))
        json_object_update(job->result, job->extra);
    answer(job, job->result);
    free_job(job);
}

static void on_progress(const char *output, void *context) {
    const Job *job = context;
    if (job->call)
        mcp_call_progress(job->call, output);
}

static void on_end(json_t *result, void *context) {
    Job *job = context;
    job->cell = NULL;
    job->result = result;
    if (job->call)
        deliver(job);
}

/* Once the caller has been told that the cell goes on, only root_session can stop it. */
static void on_cancel(void *context) {
    Job *job = context;
    job->call = NULL;
    timer_stop(job->patience);
    if (job->has_outlasted)
        return;
    cell_cancel(job->cell);
    free_job(job);
}

static void drop_oldest_result(GQueue *unclaimed) {
    for (const GList *link = unclaimed->head; link; link = link->next) {
        if (((Job *)link->data)->result) {
            free_job(link->data);
            return;
        }
    }
}

static void stop_waiting(void *context) {
    Job *job = context;
    json_auto_t *so_far = cell_peek(job->cell);
    json_object_update_new(so_far, json_pack("{s:s, s:s}", "status", "running", "hint",
                                             "Not finished yet. Call root_session with action "
                                             "\"wait\" for the result, or \"interrupt\"."));
    GQueue *unclaimed = &job->bench->unclaimed;
    if (job->number && !job->has_outlasted) {
        if (unclaimed->length >= UNCLAIMED_MAX)
            drop_oldest_result(unclaimed);
        g_queue_push_tail(unclaimed, job);
        job->has_outlasted = true;
    }
    answer(job, so_far);
    if (!job->number) /* it only waited, and has no result to keep */
        on_cancel(job);
}

static void await(Job *job, const RootCall *plan) {
    job->call = plan->call;
    if (job->result) {
        deliver(job);
        return;
    }
    mcp_call_on_cancel(job->call, on_cancel, job);
    double wait = tool_wait_seconds(job->call, plan->arguments);
    if (isfinite(wait) && !job->extra)
        timer_start(job->patience, wait, false);
}

void root_call_start(RootBench *bench, RootCall plan) {
    const json_t *timeout = json_object_get(plan.arguments, "timeout_seconds");
    Job *job = g_new(Job, 1);
    *job = (Job){.bench = bench,
                 .session_name = g_strdup(root_session_name(plan.arguments)),
                 .extra = plan.extra,
                 .patience = timer_new(bench->loop, stop_waiting, job),
                 .is_code = json_object_get(plan.request, "code") != NULL,
                 .without_images = plan.without_images};
    CellPlan cell = {plan.request,
                     timeout ? json_number_value(timeout) : ROOT_DEFAULT_TIMEOUT,
                     MCP_REPLY_MAX_BYTES - RESERVED_BYTES,
                     on_progress,
                     on_end,
                     job};
    job->cell = session_submit(plan.session, &cell);
    job->number = cell_number(job->cell);
    json_decref(plan.request);
    await(job, &plan);
}

void root_call_pick_up(RootBench *bench, RootCall plan) {
    json_int_t wanted = json_integer_value(json_object_get(plan.arguments, "cell"));
    for (const GList *link = bench->unclaimed.head; link; link = link->next) {
        Job *job = link->data;
        if (!g_str_equal(job->session_name, root_session_name(plan.arguments)) ||
            (wanted && job->number != wanted))
            continue;
        if (job->call) /* a client that gave up on it may not have said so */
            stop_waiting(job);
        await(job, &plan);
        return;
    }
    if (!wanted) {
        root_call_start(bench, plan);
        return;
    }
    Error error;
    error_set(&error, ERROR_USAGE, "leave `cell` out, or see action \"list\"",
              "the session has no cell %" JSON_INTEGER_FORMAT " whose result is still to be given",
              wanted);
    mcp_call_fail(plan.call, &error);
}

void root_calls_forget(RootBench *bench, const char *session_name) {
    for (GList *link = bench->unclaimed.head, *next; link; link = next) {
        Job *job = link->data;
        next = link->next;
        if (!session_name || g_str_equal(job->session_name, session_name))
            free_job(job);
    }
}

json_t *root_calls_unclaimed(const RootBench *bench, const char *session_name) {
    enum { MOST_LISTED = 20 };
    json_t *numbers = json_array();
    for (const GList *link = bench->unclaimed.head; link; link = link->next) {
        const Job *job = link->data;
        if (g_str_equal(job->session_name, session_name) && json_array_size(numbers) < MOST_LISTED)
            json_array_append_new(numbers, json_integer(job->number));
    }
    return numbers;
}
