/* Atoms by the names of their residues: "CHO, ARG 203 sidechain". docs/model.md has the language.
 */
#pragma once

#include "chem/structure.h"

typedef struct {
    const Structure *structure; /* with names and elements */
    const Graph *bonds;         /* NULL: they are judged from distances */
    bool allows_copies; /* else a name that fits several residues is refused, without "all" */
    /* Marks the atoms that a bare "auto" stands for. May be NULL. */
    bool (*find_reacting)(const Structure *structure, const void *context, bool *mask,
                          Error *error);
    const void *context;
} SelectionScope;

/* Sets the entries of `mask`, which starts clear. An empty result is an error. */
bool select_by_names(SelectionScope scope, const char *text, bool *mask, Error *error);

/* A selection that gives these atoms by their names alone. The caller frees it. */
char *selection_text(const Structure *structure, const Graph *bonds, const bool *mask);
