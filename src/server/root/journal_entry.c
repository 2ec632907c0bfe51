#include "server/root/journal_entry.h"

#include "base/text.h"

#include <time.h>

/* Must a replay run it? A cell that raised an exception may have done something first. */
static bool is_kept(const json_t *request, const json_t *outcome) {
    const char *action = json_get_string(request, "action");
    if (json_object_get(outcome, "must_undo") ||
        !json_equal(json_object_get(outcome, "last_kept"), json_object_get(request, "number")))
        return false;
    bool saves_canvas = g_str_equal(action, "canvas") && json_object_get(request, "path");
    bool is_typed = saves_canvas || g_str_equal(action, "histogram");
    return json_object_get(request, "code") ||
           (is_typed && !json_object_get(outcome, "error_type"));
}

json_t *journal_entry_new(const json_t *request, const json_t *outcome, const json_t *result) {
    const char *action = json_get_string(request, "action");
    if (!action || words_contain("export replay", action))
        return NULL;
    json_t *asked = json_copy((json_t *)request);
    /* A handle and the address of a canvas are secrets. */
    json_object_del(asked, "session");
    json_object_del(asked, "number");
    json_t *answered = json_deep_copy(result);
    const json_t *canvases = json_object_get(answered, "canvases");
    for (size_t i = 0; i < json_array_size(canvases); i++)
        json_object_del(json_array_get(canvases, i), "url");
    json_t *data = json_object_get(outcome, "data");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (data, key, value)
        json_object_del(answered, key);
    char now[sizeof "2000-01-01T00:00:00Z"] = "";
    strftime(now, sizeof now, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    json_t *entry = json_pack(
        "{s:O, s:s, s:b, s:o, s:o, s:O*}", "cell", json_object_get(request, "number"), "time", now,
        "kept", is_kept(request, outcome), "request", asked, "result", answered, "data", data);
    json_object_update(entry, json_object_get(outcome, "record"));
    return entry;
}
