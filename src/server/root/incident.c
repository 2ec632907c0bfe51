#include "server/root/incident.h"

#include "server/root/result.h"

#include <signal.h>

static const char *const states[] = {"kept", "rolled_back", "lost"};

static void append_death(GString *text, const Death *death) {
    g_autofree char *how = process_describe_exit("the ROOT process", death->exit);
    g_string_append(text, how);
    if (death->exit.signal == SIGKILL)
        g_string_append(text, ", as happens when memory runs out");
    g_string_append_c(text, '.');
}

static void append_fate(GString *text, const Incident *incident) {
    static const char lost[] = "The session was lost with all its variables, and starts anew; "
                               "root_session's action \"restore\" rebuilds it from its journal.";
    static const char *const sentences[] = {
        "Rollback is off, so variables are as the cell left them.",
        "The session is back where the last finished cell left it.", lost};
    g_string_append(text, sentences[incident->fate]);
    if (incident->also_undone)
        g_string_append_printf(text,
                               " But cell_%" JSON_INTEGER_FORMAT
                               " had finished and was not yet saved: run it again.",
                               incident->also_undone);
    if (json_array_size(incident->notes))
        g_string_append(text, " See not_restored for the exceptions.");
}

static void add_state(json_t *outcome, const Incident *incident) {
    json_object_set_new(outcome, "state", json_string(states[incident->fate]));
    if (json_array_size(incident->notes))
        json_object_set_new(outcome, "not_restored", json_deep_copy(incident->notes));
}

/* Returns the error's type. */
static const char *append_cause(GString *text, const Incident *incident) {
    if (incident->stop == STOP_TIMEOUT) {
        g_string_append_printf(
            text, "The cell was stopped after %g s; raise timeout_seconds if it needs longer.",
            incident->timeout_seconds);
        return "Timeout";
    }
    if (incident->stop != STOP_NONE) {
        g_string_append(text, "The cell was interrupted.");
        return "Interrupted";
    }
    if (incident->reply) {
        const char *type = json_get_string(incident->reply, "error_type");
        return type ? type : "Interrupted"; /* by somebody's SIGINT, which the cell caught */
    }
    g_string_append(text, "While the cell ran, ");
    append_death(text, incident->death);
    return incident->death->exit.signal ? "Crash" : "Exit";
}

static void append_line(GString *text, const char *heading, const char *body) {
    if (body && body[0])
        g_string_append_printf(text, "%s%s%s", text->len ? "\n" : "", heading, body);
}

json_t *incident_outcome(const Incident *incident) {
    g_autoptr(GString) text = g_string_new("");
    const char *type = append_cause(text, incident);
    if (incident->reply)
        append_line(text, "", json_get_string(incident->reply, "error"));
    else
        append_line(text, "Where, innermost first:\n", incident->death->where);
    g_string_append(text, text->len ? "\n" : "");
    append_fate(text, incident);
    json_t *outcome = incident->reply ? json_deep_copy(incident->reply) : json_object();
    json_object_update_new(outcome, outcome_of_failure(type, "%s", text->str));
    json_object_del(outcome, "value");
    json_object_set_new(outcome, "timed_out", json_boolean(incident->stop == STOP_TIMEOUT));
    add_state(outcome, incident);
    return outcome;
}

json_t *incident_notice(const Incident *incident) {
    g_autoptr(GString) text = g_string_new("Before this call, ");
    if (incident->stop == STOP_NONE && !incident->reply)
        append_death(text, incident->death);
    else
        g_string_append(text, "a cell was cancelled.");
    append_fate(g_string_append_c(text, ' '), incident);
    json_t *notice = json_object();
    outcome_add_notice(notice, text->str);
    add_state(notice, incident);
    return notice;
}
