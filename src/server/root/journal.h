/* What a session has been asked, and what it answered, on disk as each call ends. A journal is a
 * file of JSON lines under journals/ in the state directory; docs/root-journal.md describes them.
 *
 * Its name begins with a hash of the working directory, and of the handle if the session has one,
 * so that only who knows both can find it. It is locked for as long as a session writes it. */
#pragma once

#include "base/json.h"

typedef struct Journal Journal;

typedef struct {
    const char *name; /* NULL stands for any, where journals are sought */
    bool is_handle;
} JournalOwner;

/* Its file appears with the first line. */
Journal *journal_new(JournalOwner owner);
/* Goes on with one that no session is writing. */
Journal *journal_resume(const char *path, Error *error);
void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

/* Takes ownership of the line. What cannot be written now is tried again with the next. */
void journal_add(Journal *journal, json_t *line);
bool journal_flush(Journal *journal, Error *error);
/* NULL while it has no file. */
const char *journal_path(const Journal *journal);
bool journal_is_resumed(const Journal *journal);

/* An array of its calls, in which those that were taken back have "undone". `path` may be NULL. */
json_t *journal_read(const char *path);
/* Are that call's effects in the session? */
bool journal_entry_counts(const json_t *entry);

/* Those of this working directory that could be restored, newest first: an array of at most
 * `most` objects with session, journal (an id), path, n_cells and last_used. `id` may be NULL. */
json_t *journals_find(JournalOwner owner, const char *id, size_t most);
