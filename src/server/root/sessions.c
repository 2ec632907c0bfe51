#include "server/root/sessions.h"

#include "server/mcp/http_daemon.h"

#define NAME_PATTERN "^[A-Za-z0-9_.-]{1,40}\\z"
#define MAKE_ONE "call root_session with action \"new\", and pass its `session` to each ROOT tool"

typedef struct {
    char *name;
    Session *session;
} Entry;

struct Sessions {
    uv_loop_t *loop;
    RootConfig config;
    Web *web;
    GPtrArray *entries; /* oldest first */
};

static void free_entry(void *pointer) {
    Entry *entry = pointer;
    session_release(entry->session);
    g_free(entry->name);
    g_free(entry);
}

/* Takes ownership of the name. */
static const char *add(Sessions *sessions, char *name, bool rollback) {
    Entry *entry = g_new(Entry, 1);
    JournalOwner owner = {name, sessions->config.by_handle};
    *entry = (Entry){
        name, session_new(sessions->loop, sessions->config.python, rollback, sessions->web, owner)};
    g_ptr_array_add(sessions->entries, entry);
    return name;
}

static Entry *find(const Sessions *sessions, const char *name) {
    for (guint i = 0; i < sessions->entries->len; i++) {
        Entry *entry = sessions->entries->pdata[i];
        if (sessions->config.by_handle ? secret_matches(entry->name, name)
                                       : g_str_equal(entry->name, name ? name : DEFAULT_SESSION))
            return entry;
    }
    return NULL;
}

Sessions *sessions_new(uv_loop_t *loop, const RootConfig *config) {
    Sessions *sessions = g_new(Sessions, 1);
    *sessions = (Sessions){loop, *config, web_new(loop, config->canvas_port),
                           g_ptr_array_new_with_free_func(free_entry)};
    if (!config->by_handle)
        add(sessions, g_strdup(DEFAULT_SESSION), config->rollback);
    return sessions;
}

void sessions_free(Sessions *sessions) {
    for (guint i = 0; i < sessions->entries->len; i++)
        session_reset(((Entry *)sessions->entries->pdata[i])->session, false);
    g_ptr_array_unref(sessions->entries);
    web_free(sessions->web);
    g_free(sessions);
}

Session *sessions_find(const Sessions *sessions, const char *name, Error *error) {
    const Entry *entry = find(sessions, name);
    if (entry)
        return entry->session;
    if (!sessions->config.by_handle)
        error_set(error, ERROR_USAGE,
                  "call root_session with action \"list\", \"new\" or \"restore\"",
                  "there is no session '%.80s'", name);
    else if (name)
        error_set(error, ERROR_USAGE, "use root_session's action \"restore\" with it; or " MAKE_ONE,
                  "that session handle is wrong, or its session has been closed");
    else
        error_set(error, ERROR_USAGE, MAKE_ONE,
                  "clients share this server, so it has no default session");
    return NULL;
}

static bool make_room(Sessions *sessions, Error *error) {
    const RootConfig *config = &sessions->config;
    if ((int)sessions->entries->len < config->max_sessions)
        return true;
    Entry *idlest = sessions->entries->pdata[0];
    for (guint i = 1; i < sessions->entries->len; i++) {
        Entry *entry = sessions->entries->pdata[i];
        if (session_idle_seconds(entry->session) > session_idle_seconds(idlest->session))
            idlest = entry;
    }
    if (!config->by_handle || session_idle_seconds(idlest->session) <= config->lease_seconds)
        return fail(error, ERROR_USAGE, "close one, or start the server with more --max-sessions",
                    "there are %d sessions already, which is the limit", config->max_sessions);
    session_reset(idlest->session, false);
    g_ptr_array_remove(sessions->entries, idlest);
    return true;
}

static bool check_name(const Sessions *sessions, const char *name, Error *error) {
    if (sessions->config.by_handle)
        return fail(error, ERROR_USAGE, "leave `session` out, and use the handle in the answer",
                    "clients share this server, so sessions have no names");
    if (!g_regex_match_simple(NAME_PATTERN, name, 0, 0))
        return fail(error, ERROR_USAGE, "use at most 40 letters, digits, '_', '.' and '-'",
                    "'%.80s' cannot be the name of a session", name);
    return !find(sessions, name) ||
           fail(error, ERROR_USAGE, "choose another name, or reset that session",
                "there is a session '%s' already", name);
}

static char *make_name(const Sessions *sessions) {
    if (sessions->config.by_handle)
        return secret_new();
    for (int number = 2;; number++) {
        g_autofree char *name = g_strdup_printf("session-%d", number);
        if (!find(sessions, name))
            return g_steal_pointer(&name);
    }
}

const char *sessions_open(Sessions *sessions, const char *name, bool rollback, Error *error) {
    if ((name && !check_name(sessions, name, error)) || !make_room(sessions, error))
        return NULL;
    return add(sessions, name ? g_strdup(name) : make_name(sessions), rollback);
}

Session *sessions_reopen(Sessions *sessions, const char *name, Error *error) {
    if (!make_room(sessions, error))
        return NULL;
    return find(sessions, add(sessions, g_strdup(name), sessions->config.rollback))->session;
}

void sessions_remove(Sessions *sessions, const char *name) {
    Entry *entry = find(sessions, name);
    if (!g_str_equal(entry->name, DEFAULT_SESSION))
        g_ptr_array_remove(sessions->entries, entry);
}

json_t *sessions_describe(const Sessions *sessions, const char *name) {
    const Entry *own = find(sessions, name);
    json_t *list = json_array();
    for (guint i = 0; i < sessions->entries->len; i++) {
        const Entry *entry = sessions->entries->pdata[i];
        if (sessions->config.by_handle && entry != own)
            continue;
        json_t *row = json_pack("{s:s}", "session", entry->name);
        json_object_update_new(row, session_describe(entry->session));
        json_array_append_new(list, row);
    }
    return list;
}
