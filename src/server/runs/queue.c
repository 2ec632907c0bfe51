/* A ticket's name is "waits <created_at> <run_id>", and later "holds <threads> <run_id>". */
#include "server/runs/queue.h"

#include "base/file.h"
#include "base/system.h"
#include "server/runs/lock.h"

#include <string.h>
#include <unistd.h>

#define WAITS "waits "
#define HOLDS "holds "
#define PAUSE_PER_PLACE 0.05 /* s; runs far back look less often */
#define LONGEST_PAUSE 1.0
#define PATIENCE 1.0 /* s */

struct Ticket {
    char *directory, *name, *id;
    int cores;  /* of the machine */
    int wanted; /* 0: a fair share */
    double joined;
};

typedef struct {
    int n_holding, n_taken; /* runs, and their threads */
    int n_waiting, n_ahead;
} Census;

static char *directory_of(const RunRecord *record) {
    g_autofree char *path =
        g_build_filename(record->directory, "..", "..", "queue", record_text(record, "host"), NULL);
    return g_canonicalize_filename(path, NULL);
}

static char *waiting_name(const RunRecord *record) {
    return g_strconcat(WAITS, record_text(record, "created_at"), " ", record->id, NULL);
}

/* Held while the tickets are counted and one is turned into a claim. */
static int take_turn(const char *directory, Error *error) {
    g_autofree char *path = g_build_filename(directory, "turn", NULL);
    return lock_take(path, true, error);
}

static bool remove_if_dead(const char *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return !lock_is_held(path) && unlink(path) == 0;
}

/* With `tidy`, dead tickets are removed. Of those ahead it tries only up to
 * the first that lives, since one is enough to wait for. */
static Census take_census(const char *path, const char *own, bool tidy) {
    Census census = {0};
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        bool holds = g_str_has_prefix(name, HOLDS);
        bool waits = g_str_has_prefix(name, WAITS);
        bool ahead = waits && strcmp(name, own) < 0;
        if (tidy && (holds || (ahead && !census.n_ahead)) && remove_if_dead(path, name))
            continue;
        census.n_holding += holds;
        census.n_taken += holds ? (int)g_ascii_strtoll(name + strlen(HOLDS), NULL, 10) : 0;
        census.n_waiting += waits;
        census.n_ahead += ahead;
    }
    return census;
}

bool queue_is_for(const RunRecord *record) {
    return record_setting(record, "cores") != NULL;
}

bool queue_join(const RunRecord *record, Error *error) {
    g_autofree char *directory = directory_of(record);
    g_autofree char *name = waiting_name(record);
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *lock = record_path(record, "lock");
    return directory_create(directory, error) &&
           (symlink(lock, path) == 0 || fail_errno(error, "create", path));
}

Ticket *queue_ticket(const RunRecord *record) {
    Ticket *ticket = g_new(Ticket, 1);
    *ticket = (Ticket){.directory = directory_of(record),
                       .name = waiting_name(record),
                       .id = g_strdup(record->id),
                       .cores = (int)json_integer_value(record_setting(record, "cores")),
                       .wanted = (int)json_integer_value(record_setting(record, "cpus")),
                       .joined = system_seconds()};
    return ticket;
}

static int threads_for(const Ticket *ticket, Census census) {
    int n_free = ticket->cores - census.n_taken;
    int wanted = MIN(ticket->wanted, ticket->cores);
    if (census.n_ahead)
        return 0;
    if (n_free >= MAX(wanted, 1))
        return wanted ? wanted : MAX(1, n_free / MAX(census.n_waiting, 1));
    /* A run that started alone has every core, and must not hold up a quick one for days. */
    return wanted <= 1 && ticket->cores > 1 && census.n_holding == 1 && census.n_waiting == 1 &&
           system_seconds() - ticket->joined > PATIENCE;
}

static void claim(Ticket *ticket, int threads) {
    g_autofree char *from = g_build_filename(ticket->directory, ticket->name, NULL);
    g_free(ticket->name);
    ticket->name = g_strdup_printf(HOLDS "%d %s", threads, ticket->id);
    g_autofree char *to = g_build_filename(ticket->directory, ticket->name, NULL);
    rename(from, to);
}

int queue_try(Ticket *ticket, double *pause) {
    Error error;
    int turn = take_turn(ticket->directory, &error);
    Census census = take_census(ticket->directory, ticket->name, true);
    int threads = threads_for(ticket, census);
    if (threads)
        claim(ticket, threads);
    if (turn >= 0)
        close(turn);
    *pause = MIN(PAUSE_PER_PLACE * (census.n_ahead + 1), LONGEST_PAUSE);
    return threads;
}

void queue_leave(Ticket *ticket) {
    g_autofree char *path = g_build_filename(ticket->directory, ticket->name, NULL);
    unlink(path);
    g_free(ticket->directory);
    g_free(ticket->name);
    g_free(ticket->id);
    g_free(ticket);
}

int queue_count_ahead(const RunRecord *record) {
    g_autofree char *directory = directory_of(record);
    g_autofree char *name = waiting_name(record);
    Census census = take_census(directory, name, false);
    return census.n_holding + census.n_ahead;
}
