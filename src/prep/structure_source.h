/* Makes one structure of a file of positions, a reference PDB and a topology. */
#pragma once

#include "base/log.h"
#include "chem/topology.h"

typedef struct {
    const char *input, *reference, *topology; /* paths; the last two may be NULL */
    int frame;                                /* as io/frame_choice.h counts them */
    bool trust_order; /* compare only the number of atoms with the topology */
    const char
        *altlocs; /* the conformers that the user wants, as altlocs_select takes them; or NULL */
} StructureSource;

typedef struct {
    Structure *structure;
    Structure *reference; /* or NULL */
    Topology *topology;   /* or NULL; the structure then may lack elements */
} SourceFiles;

void source_files_clear(SourceFiles *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SourceFiles, source_files_clear)

/* Names come from the reference, else from the input, else from the topology. `files` starts
 * zeroed, and keeps what was read if this fails. */
bool source_read(const StructureSource *source, SourceFiles *files, Log *log, Error *error);
/* The same for a command that needs names and elements, and takes any file for PDB whose suffix
 * does not say otherwise. */
bool source_read_named(const StructureSource *source, SourceFiles *files, Log *log, Error *error);

/* Fills in the elements that the file at `path` leaves out, from the atoms' names. Only an extra
 * point may stay without one. */
bool guess_elements(Structure *structure, const char *path, Log *log, Error *error);

/* Can the input's own text be edited, for it holds just the structure that is meant? */
bool source_is_plain(const StructureSource *source);
