/* The actions of root_session that read a journal: history, undo and restore. */
#include "server/tools/root_calls.h"

enum { EXCERPT_CHARS = 160, ROOM_BYTES = MCP_REPLY_MAX_BYTES - 500, MOST_RESTORABLE = 8 };

static JournalOwner owner_of(const RootBench *bench, const json_t *arguments) {
    bool is_handle = bench->config.by_handle;
    return (JournalOwner){is_handle ? json_get_string(arguments, "session")
                                    : root_session_name(arguments),
                          is_handle};
}

json_t *root_restorable(const RootBench *bench, const char *handle) {
    bool is_handle = bench->config.by_handle;
    json_t *rows =
        journals_find((JournalOwner){is_handle ? handle : NULL, is_handle}, NULL, MOST_RESTORABLE);
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_del(json_array_get(rows, i), "path");
    return rows;
}

/* The path of the journal that the call names, or else of the newest that has ended; or NULL. */
static char *find_ended(const RootBench *bench, const json_t *arguments, Error *error) {
    const char *id = json_get_string(arguments, "journal");
    json_auto_t *found = journals_find(owner_of(bench, arguments), id, 1);
    error_set(error, ERROR_USAGE,
              "start the server in the directory where the session ran, and see `restorable` of "
              "action \"list\"",
              "that session has no %sjournal in this working directory", id ? "such " : "");
    return g_strdup(json_get_string(json_array_get(found, 0), "path"));
}

static json_t *excerpt(const char *text, glong limit) {
    if (!text || !text[0])
        return NULL;
    g_autofree char *head = g_utf8_substring(text, 0, MIN(limit, g_utf8_strlen(text, -1)));
    return json_sprintf("%s%s", head, g_str_equal(head, text) ? "" : " ...");
}

static const char *status_of(const json_t *entry) {
    const json_t *result = json_object_get(entry, "result");
    if (json_object_get(entry, "undone"))
        return "undone";
    if (json_is_true(json_object_get(result, "ok")))
        return "ok";
    return json_is_true(json_object_get(entry, "kept")) ? "failed" : "left_nothing";
}

static json_t *row_of(const json_t *entry, glong limit) {
    const json_t *result = json_object_get(entry, "result");
    json_auto_t *arguments = json_copy(json_object_get(entry, "request"));
    g_autofree char *tool = g_strconcat("root_", json_get_string(arguments, "action"), NULL);
    json_object_del(arguments, "action");
    g_autoptr(GString) typed = json_to_line(arguments);
    const char *code = json_get_string(arguments, "code");
    return json_pack("{s:O*, s:s, s:s, s:s*, s:o*, s:o*, s:o*, s:o*}", "cell",
                     json_object_get(entry, "cell"), "tool", tool, "status", status_of(entry),
                     "time", json_get_string(entry, "time"), code ? "code" : "arguments",
                     excerpt(code ? code : typed->str, limit), "stdout",
                     excerpt(json_get_string(result, "stdout"), limit / 2), "value",
                     excerpt(json_get_string(result, "value"), limit / 2), "error_type",
                     excerpt(json_get_string(result, "error_type"), EXCERPT_CHARS));
}

static json_t *page_of(const json_t *entries, size_t offset) {
    json_t *rows = json_array();
    size_t next = offset, used = 0, total = json_array_size(entries);
    for (; next < total; next++) {
        json_auto_t *row = row_of(json_array_get(entries, next), EXCERPT_CHARS);
        used += json_line_length(row) + 1;
        if (used > ROOM_BYTES)
            break;
        json_array_append(rows, row);
    }
    return json_pack("{s:b, s:I, s:o, s:o*}", "ok", true, "total", (json_int_t)total, "cells", rows,
                     "next_offset", next < total ? json_integer((json_int_t)next) : NULL);
}

static json_t *one_of(const json_t *entries, const json_t *number, Error *error) {
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        for (glong limit = ROOM_BYTES; json_equal(json_object_get(entry, "cell"), number);
             limit = limit * 3 / 4) {
            json_auto_t *row = row_of(entry, limit);
            if (json_line_length(row) <= ROOM_BYTES)
                return json_pack("{s:b, s:[O]}", "ok", true, "cells", row);
        }
    }
    error_set(error, ERROR_USAGE, "leave `cell` out to list them",
              "the journal has no cell %" JSON_INTEGER_FORMAT, json_integer_value(number));
    return NULL;
}

void root_history(RootBench *bench, RootCall plan) {
    Error error;
    Session *session =
        sessions_find(bench->sessions, json_get_string(plan.arguments, "session"), &error);
    bool is_named = json_object_get(plan.arguments, "journal") != NULL;
    bool is_own = session && !is_named && session_has_been_used(session);
    g_autofree char *ended = is_own ? NULL : find_ended(bench, plan.arguments, &error);
    json_t *result = NULL;
    if (ended || (session && !is_named)) {
        json_auto_t *entries = journal_read(ended ? ended : journal_path(session_journal(session)));
        const json_t *cell = json_object_get(plan.arguments, "cell");
        result = cell ? one_of(entries, cell, &error)
                      : page_of(entries, (size_t)json_get_number(plan.arguments, "offset"));
    }
    if (result && ended)
        json_object_set_new(result, "needs_restore", json_true());
    if (result)
        mcp_call_finish(plan.call, result, false);
    else
        mcp_call_fail(plan.call, &error);
}

/* The numbers of the last `count` cells that count, or of all those after cell `last`. */
static json_t *latest_cells(const json_t *entries, size_t count, json_int_t last) {
    json_t *numbers = json_array();
    for (size_t i = json_array_size(entries); i-- > 0 && json_array_size(numbers) < count;) {
        json_t *number = json_object_get(json_array_get(entries, i), "cell");
        if (journal_entry_counts(json_array_get(entries, i)) && json_integer_value(number) > last)
            json_array_insert(numbers, 0, number);
    }
    return numbers;
}

/* Takes ownership of the journal. */
static void replay(RootBench *bench, RootCall plan, Journal *journal, const json_t *entries,
                   json_t *without) {
    const json_t *last = json_array_get(entries, json_array_size(entries) - 1);
    session_reset(plan.session, session_rolls_back(plan.session));
    root_calls_forget(bench, root_session_name(plan.arguments));
    session_number_after(plan.session, json_integer_value(json_object_get(last, "cell")));
    plan.request = json_pack("{s:s, s:O, s:O*}", "action", "replay", "without", without,
                             "overwrite", json_object_get(plan.arguments, "overwrite"));
    plan.replayed = journal;
    root_call_start(bench, plan);
}

static bool check_ready(Session *session, Error *error) {
    if (session_is_busy(session))
        return fail(error, ERROR_USAGE, "use action \"wait\" or \"interrupt\" first",
                    "the session is still at work");
    return !session_journal(session) || journal_flush(session_journal(session), error);
}

void root_undo(RootBench *bench, RootCall plan) {
    Error error;
    if (!check_ready(plan.session, &error)) {
        mcp_call_fail(plan.call, &error);
        return;
    }
    const json_t *given = json_object_get(plan.arguments, "count");
    size_t count = given ? (size_t)json_integer_value(given) : 1;
    json_auto_t *entries = journal_read(journal_path(session_journal(plan.session)));
    json_auto_t *without = latest_cells(entries, count, 0);
    if (count > 0 && json_array_size(without) == count) {
        replay(bench, plan, session_take_journal(plan.session), entries, without);
        return;
    }
    json_auto_t *all = latest_cells(entries, SIZE_MAX, 0);
    error_set(&error, ERROR_USAGE, "see action \"history\"",
              "cannot undo %zu cells: the session has %zu that had an effect", count,
              json_array_size(all));
    mcp_call_fail(plan.call, &error);
}

/* A session that has been restored, or has no predecessor, is rebuilt from its own journal. */
static Journal *journal_to_restore(RootBench *bench, RootCall *plan, Error *error) {
    const char *name = json_get_string(plan->arguments, "session");
    plan->session = sessions_find(bench->sessions, name, error);
    if (plan->session && !check_ready(plan->session, error))
        return NULL;
    const Journal *own = plan->session ? session_journal(plan->session) : NULL;
    g_autofree char *ended = find_ended(bench, plan->arguments, error);
    if (own && !json_object_get(plan->arguments, "journal") && (!ended || journal_is_resumed(own)))
        return session_take_journal(plan->session);
    g_autoptr(Journal) journal = ended ? journal_resume(ended, error) : NULL;
    if (journal && !plan->session)
        plan->session = sessions_reopen(bench->sessions, name, error);
    return plan->session ? g_steal_pointer(&journal) : NULL;
}

void root_restore(RootBench *bench, RootCall plan) {
    Error error;
    Journal *journal = journal_to_restore(bench, &plan, &error);
    if (!journal) {
        mcp_call_fail(plan.call, &error);
        return;
    }
    const json_t *last = json_object_get(plan.arguments, "cell");
    json_auto_t *entries = journal_read(journal_path(journal));
    json_auto_t *without = latest_cells(entries, last ? SIZE_MAX : 0, json_integer_value(last));
    replay(bench, plan, journal, entries, without);
}
