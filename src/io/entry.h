/* A PDB or mmCIF file that is to be written again with one field changed, and all else kept. */
#pragma once

#include "io/pdb.h"

typedef struct {
    const char *path;     /* the caller's */
    GString *text;        /* NULL if the structure was put together from several files */
    Structure *structure; /* the atoms of every model */
} Entry;

Entry *entry_read(const char *path, Error *error);
void entry_free(Entry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entry, entry_free)

/* Writes the atoms of `kept` (NULL: all), with `field` as the structure has it now. If the suffix
 * of `path` names the other format, or the positions of an mmCIF file change, only the atoms and
 * the box carry over. */
bool entry_write(const Entry *entry, AtomField field, const bool *kept, const char *path,
                 Error *error);
