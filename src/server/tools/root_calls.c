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
} PendingCall;

const char *root_session_name(const json_t *arguments) {
    const char *name = json_get_string(arguments, "session");
    return name ? name : DEFAULT_SESSION;
}

static void free_job(PendingCall *pending) {
    if (pending->has_outlasted)
        g_queue_remove(&pending->bench->unclaimed, pending);
    timer_free(pending->patience);
    json_decref(pending->result);
    json_decref(pending->extra);
    g_free(pending->session_name);
    g_free(pending);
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

static void answer(PendingCall *pending, json_t *result) {
    json_t *reply = pending->is_code ? json_copy(result) : without_blanks(result);
    if (pending->has_outlasted)
        json_object_set_new(reply, "cell", json_integer(pending->number));
    timer_stop(pending->patience);
    if (!pending->without_images)
        add_images(pending->call, reply);
    mcp_call_finish(g_steal_pointer(&pending->call), reply,
                    !json_is_true(json_object_get(reply, "ok")));
}

static void deliver(PendingCall *pending) {
    if (json_is_true(json_object_get(pending->result, "ok")))
        json_object_update(pending->result, pending->extra);
    answer(pending, pending->result);
    free_job(pending);
}

static void on_progress(const char *output, void *context) {
    const PendingCall *pending = context;
    if (pending->call)
        mcp_call_progress(pending->call, output);
}

static void on_end(json_t *result, void *context) {
    PendingCall *pending = context;
    pending->cell = NULL;
    pending->result = result;
    if (pending->call)
        deliver(pending);
}

/* Once the caller has been told that the cell goes on, only root_session can stop it. */
static void on_cancel(void *context) {
    PendingCall *pending = context;
    pending->call = NULL;
    timer_stop(pending->patience);
    if (pending->has_outlasted)
        return;
    cell_cancel(pending->cell);
    free_job(pending);
}

static void drop_oldest_result(GQueue *unclaimed) {
    for (const GList *link = unclaimed->head; link; link = link->next) {
        if (((PendingCall *)link->data)->result) {
            free_job(link->data);
            return;
        }
    }
}

static void stop_waiting(void *context) {
    PendingCall *pending = context;
    json_auto_t *so_far = cell_peek(pending->cell);
    json_object_update_new(so_far, json_pack("{s:s, s:s}", "status", "running", "hint",
                                             "Not finished yet. Call root_session with action "
                                             "\"wait\" for the result, or \"interrupt\"."));
    GQueue *unclaimed = &pending->bench->unclaimed;
    if (pending->number && !pending->has_outlasted) {
        if (unclaimed->length >= UNCLAIMED_MAX)
            drop_oldest_result(unclaimed);
        g_queue_push_tail(unclaimed, pending);
        pending->has_outlasted = true;
    }
    answer(pending, so_far);
    if (!pending->number) /* it only waited, and has no result to keep */
        on_cancel(pending);
}

static void await(PendingCall *pending, const RootCall *plan) {
    pending->call = plan->call;
    if (pending->result) {
        deliver(pending);
        return;
    }
    mcp_call_on_cancel(pending->call, on_cancel, pending);
    double wait = tool_wait_seconds(pending->call, plan->arguments);
    if (isfinite(wait) && !pending->extra)
        timer_start(pending->patience, wait, false);
}

void root_call_start(RootBench *bench, RootCall plan) {
    const json_t *timeout = json_object_get(plan.arguments, "timeout_seconds");
    PendingCall *pending = g_new(PendingCall, 1);
    *pending = (PendingCall){.bench = bench,
                             .session_name = g_strdup(root_session_name(plan.arguments)),
                             .extra = plan.extra,
                             .patience = timer_new(bench->loop, stop_waiting, pending),
                             .is_code = json_object_get(plan.request, "code") != NULL,
                             .without_images = plan.without_images};
    CellOptions cell = {plan.request,
                        timeout || plan.replayed ? json_number_value(timeout)
                                                 : ROOT_DEFAULT_TIMEOUT,
                        MCP_REPLY_MAX_BYTES - RESERVED_BYTES,
                        on_progress,
                        on_end,
                        pending,
                        plan.replayed};
    pending->cell = session_submit(plan.session, &cell);
    pending->number = cell_number(pending->cell);
    json_decref(plan.request);
    await(pending, &plan);
}

void root_call_pick_up(RootBench *bench, RootCall plan) {
    json_int_t wanted = json_integer_value(json_object_get(plan.arguments, "cell"));
    for (const GList *link = bench->unclaimed.head; link; link = link->next) {
        PendingCall *pending = link->data;
        if (!g_str_equal(pending->session_name, root_session_name(plan.arguments)) ||
            (wanted && pending->number != wanted))
            continue;
        if (pending->call) /* a client that gave up on it may not have said so */
            stop_waiting(pending);
        await(pending, &plan);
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
        PendingCall *pending = link->data;
        next = link->next;
        if (!session_name || g_str_equal(pending->session_name, session_name))
            free_job(pending);
    }
}

json_t *root_calls_unclaimed(const RootBench *bench, const char *session_name) {
    enum { MOST_LISTED = 20 };
    json_t *numbers = json_array();
    for (const GList *link = bench->unclaimed.head; link; link = link->next) {
        const PendingCall *pending = link->data;
        if (g_str_equal(pending->session_name, session_name) &&
            json_array_size(numbers) < MOST_LISTED)
            json_array_append_new(numbers, json_integer(pending->number));
    }
    return numbers;
}
