#include "server/root/result.h"

enum { SMALLEST_BUDGET = 64, BYTES_PER_ITEM = 300, FEWEST_CANVASES = 12, RETURNS_OF_A_BAR = 5 };

/* A JSON string cut in the middle to about `limit` characters; null for anything else. */
static json_t *abridge(const json_t *string, size_t limit) {
    if (!json_is_string(string))
        return json_null();
    g_autofree char *text =
        g_utf8_make_valid(json_string_value(string), (gssize)json_string_length(string));
    glong length = g_utf8_strlen(text, -1);
    if ((size_t)length <= limit)
        return json_string(text);
    glong half = (glong)limit / 2;
    g_autofree char *head = g_utf8_substring(text, 0, half);
    return json_sprintf("%s\n[... cut ...]\n%s", head,
                        g_utf8_offset_to_pointer(text, length - half));
}

static json_t *message(const char *level, json_t *text) {
    return json_pack("{s:s, s:s, s:o}", "level", level, "location", "Retort", "text", text);
}

static json_t *abridge_messages(const json_t *messages, size_t budget) {
    json_t *list = json_array();
    size_t n = json_array_size(messages);
    size_t n_kept = MIN(n, 1 + budget / BYTES_PER_ITEM);
    for (size_t i = 0; i < n_kept; i++) {
        json_t *copy = json_copy(json_array_get(messages, i));
        json_object_set_new(copy, "text", abridge(json_object_get(copy, "text"), budget / 2));
        json_array_append_new(list, copy);
    }
    if (n_kept < n)
        json_array_append_new(list,
                              message("Info", json_string("there are more messages in stderr")));
    return list;
}

/* A progress bar writes its line again and again. Only its last state is worth reading. */
static GString *without_overwritten(const GString *text) {
    GString *kept = g_string_sized_new(text->len);
    size_t line_start = 0;
    int n_returns = 0;
    for (size_t i = 0; i < text->len; i++) {
        bool goes_back = text->str[i] == '\r' && i + 1 < text->len && text->str[i + 1] != '\n' &&
                         text->str[i + 1] != '\r';
        if (goes_back && ++n_returns >= RETURNS_OF_A_BAR)
            g_string_truncate(kept, line_start);
        else
            g_string_append_c(kept, text->str[i]);
        if (text->str[i] == '\n') {
            line_start = kept->len;
            n_returns = 0;
        }
    }
    return kept;
}

static json_t *excerpt(Capture *capture, size_t budget) {
    g_autoptr(GString) raw = capture_excerpt(capture, budget);
    g_autoptr(GString) text = without_overwritten(raw);
    return json_text_sized(text->str, text->len);
}

static json_t *abridge_notes(const json_t *notes, size_t budget) {
    size_t n = json_array_size(notes);
    size_t n_kept = MIN(n, 2 + budget / BYTES_PER_ITEM);
    json_t *list = n ? json_array() : NULL;
    for (size_t i = 0; i < n_kept; i++)
        json_array_append_new(list, abridge(json_array_get(notes, i), MAX(budget, BYTES_PER_ITEM)));
    if (n_kept < n)
        json_array_append_new(list, json_sprintf("And %zu more.", n - n_kept));
    return list;
}

static void add_canvases(json_t *result, const json_t *canvases, size_t budget) {
    size_t n = json_array_size(canvases);
    size_t n_kept =
        MIN(n, budget < SMALLEST_BUDGET ? 1 : FEWEST_CANVASES + budget / BYTES_PER_ITEM);
    json_t *list = n ? json_array() : NULL;
    for (size_t i = 0; i < n_kept; i++)
        json_array_append(list, json_array_get(canvases, i));
    json_object_set_new(result, "canvases", list);
    if (n_kept < n)
        json_object_set_new(result, "canvases_left_out", json_integer((json_int_t)(n - n_kept)));
}

static json_t *compose(const json_t *outcome, Capture captures[N_STREAMS], size_t budget) {
    json_t *result = json_pack("{s:b}", "ok", !json_get_string(outcome, "error_type"));
    json_object_update(result, json_object_get(outcome, "data"));
    json_object_set_new(result, "stdout", excerpt(&captures[STREAM_OUT], budget));
    json_object_set_new(result, "stderr", excerpt(&captures[STREAM_ERR], budget));
    static const char *const texts[] = {"error", "error_type", "value"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        json_object_set_new(result, texts[i], abridge(json_object_get(outcome, texts[i]), budget));
    json_object_set_new(result, "timed_out",
                        json_boolean(json_is_true(json_object_get(outcome, "timed_out"))));
    json_object_set_new(result, "messages",
                        abridge_messages(json_object_get(outcome, "messages"), budget));
    /* jansson sets nothing where there is no value. */
    json_object_set(result, "state", json_object_get(outcome, "state"));
    json_object_set_new(result, "not_restored",
                        abridge_notes(json_object_get(outcome, "not_restored"), budget));
    add_canvases(result, json_object_get(outcome, "canvases"), budget);
    const char *path =
        captures[STREAM_OUT].path ? captures[STREAM_OUT].path : captures[STREAM_ERR].path;
    if (path)
        json_object_set_new(result, "output_file", json_text(path));
    return result;
}

json_t *result_compose(const json_t *outcome, Capture captures[N_STREAMS], size_t max_bytes) {
    for (size_t budget = max_bytes;; budget = budget * 7 / 8) {
        json_t *result = compose(outcome, captures, budget);
        if (budget < SMALLEST_BUDGET || json_line_length(result) <= max_bytes)
            return result;
        json_decref(result);
    }
}

json_t *outcome_of_failure(const char *type, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return json_pack("{s:s, s:o}", "error_type", type, "error", json_text(text));
}

void outcome_add_notice(json_t *outcome, const char *text) {
    if (!json_is_array(json_object_get(outcome, "messages")))
        json_object_set_new(outcome, "messages", json_array());
    json_array_insert_new(json_object_get(outcome, "messages"), 0,
                          message("Warning", json_text(text)));
}

static void prepend_list(json_t *outcome, const json_t *earlier, const char *key) {
    json_t *list = json_copy(json_object_get(earlier, key));
    json_array_extend(list, json_object_get(outcome, key));
    json_object_set_new(outcome, key, list);
}

void outcome_merge(json_t *outcome, const json_t *earlier) {
    prepend_list(outcome, earlier, "messages");
    prepend_list(outcome, earlier, "not_restored");
    const char *state = json_get_string(earlier, "state");
    if (state && (!json_object_get(outcome, "state") || g_str_equal(state, "lost")))
        json_object_set_new(outcome, "state", json_string(state));
}
