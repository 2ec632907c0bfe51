#include "server/runs/watch.h"

#include "base/system.h"
#include "server/event/loop.h"
#include "server/runs/progress.h"
#include "server/runs/supervisor.h"

#include <math.h>

#define LOOK_SECONDS 0.2
/* How long to wait for a revived supervisor's first news, and for a cancelled run to go. */
#define ALLOWANCE_SECONDS 5.0

struct Watch {
    WatchOptions plan;
    char *directory;
    Timer *timer;
    Channel *lifeline;
    double deadline;
    double revived;   /* when; so that a supervisor that cannot start is not tried without pause */
    char *stale_time; /* the record's `asked_at` when its supervisor was revived */
    char *progress;
};

void watch_stop(Watch *watch) {
    timer_free(watch->timer);
    channel_free(watch->lifeline);
    g_free(watch->directory);
    g_free(watch->stale_time);
    g_free(watch->progress);
    g_free(watch);
}

static void report_progress(Watch *watch, const RunRecord *record) {
    g_autofree char *text = watch->plan.on_progress ? progress_of(record) : NULL;
    if (!text || g_strcmp0(text, watch->progress) == 0)
        return;
    watch->plan.on_progress(text, watch->plan.context);
    g_free(watch->progress);
    watch->progress = g_steal_pointer(&text);
}

static const char *asked_at(const RunRecord *record) {
    const char *time = record_text(record, "asked_at");
    return time ? time : "";
}

static double seconds_left(Watch *watch, const RunRecord *record) {
    if (system_seconds() > watch->revived + ALLOWANCE_SECONDS && supervisor_revive(record)) {
        watch->revived = system_seconds();
        g_free(watch->stale_time);
        watch->stale_time = g_strdup(asked_at(record));
    }
    bool stale = g_strcmp0(watch->stale_time, asked_at(record)) == 0;
    return watch->deadline + (stale ? ALLOWANCE_SECONDS : 0) - system_seconds();
}

static void look(void *context) {
    Watch *watch = context;
    Error error;
    g_autoptr(RunRecord) record = record_load_from(watch->directory, &error);
    /* Not before the supervisor has gone too, so that an answer means that no process is left. */
    bool done = !record || (record_is_over(record) && !record->supervised);
    double left = done ? 0 : seconds_left(watch, record);
    if (left > 0) {
        report_progress(watch, record);
        timer_start(watch->timer, MIN(left, record_is_over(record) ? 0.002 : LOOK_SECONDS), false);
        return;
    }
    WatchOptions plan = watch->plan;
    watch_stop(watch);
    if (plan.on_end)
        plan.on_end(record, &error, plan.context);
}

static void lifeline_closed(const char *data, size_t length, void *watch) {
    (void)data;
    (void)length;
    timer_start(((Watch *)watch)->timer, 0, false);
}

Watch *watch_start(uv_loop_t *loop, const RunRecord *record, const WatchOptions *plan) {
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){.plan = *plan,
                     .directory = g_strdup(record->directory),
                     .timer = timer_new(loop, look, watch),
                     .deadline = system_seconds() + plan->seconds,
                     .revived = -INFINITY};
    if (plan->lifeline >= 0)
        watch->lifeline = channel_new(loop, plan->lifeline, lifeline_closed, watch);
    timer_start(watch->timer, watch->lifeline ? MIN(plan->seconds, LOOK_SECONDS) : 0, false);
    return watch;
}

void watch_cancel_run(Watch *watch) {
    Error error;
    g_autoptr(RunRecord) record = record_load_from(watch->directory, &error);
    if (record)
        record_ask_to_cancel(record, &error);
    watch->plan = (WatchOptions){0};
    watch->deadline = system_seconds() + ALLOWANCE_SECONDS;
}
