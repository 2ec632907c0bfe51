#include "server/runs/progress.h"

#include "base/file.h"
#include "base/text.h"
#include "server/runs/queue.h"

enum { LINE_BYTES = 300 };

static char *newest_line(const RunRecord *record) {
    g_autofree char *path = record_path(record, "stdout.log");
    g_autoptr(GString) tail = file_read_tail(path, LINE_BYTES);
    return g_utf8_make_valid(text_last_line(tail->str), -1);
}

char *progress_of(const RunRecord *record) {
    const char *waiting = json_get_string(json_object_get(record->fields, "slurm"), "waiting");
    if (waiting)
        return g_strdup(waiting);
    if (record->state == RUN_QUEUED && record_uses_slurm(record))
        return g_strdup("being submitted to Slurm");
    int n_ahead = record->state == RUN_QUEUED ? queue_count_ahead(record) : 0;
    if (n_ahead)
        return g_strdup_printf("queued behind %d run%s", n_ahead, plural_ending(n_ahead));
    g_autofree char *line = newest_line(record);
    return g_strdup(line[0] ? line : "starting");
}

json_t *progress_row(const RunRecord *record) {
    const json_t *envelope = json_object_get(record->fields, "envelope");
    g_autofree char *progress = record_is_over(record) ? NULL : progress_of(record);
    return json_pack(
        "{s:s, s:s, s:s, s:s*, s:s*, s:s*, s:s, s:s*, s:s*, s:s*}", "run_id", record->id, "tool",
        record_text(record, "tool"), "state", run_state_name(record->state), "status",
        json_get_string(envelope, "status"), "summary_status",
        json_get_string(json_object_get(envelope, "summary"), "status"), "progress", progress,
        "created_at", record_text(record, "created_at"), "ended_at",
        record_text(record, "ended_at"), "out_dir", record_text(record, "out_dir"), "slurm_job_id",
        json_get_string(json_object_get(record->fields, "slurm"), "job_id"));
}
