/* State that outlives a killed process. One function both saves and restores a struct, by showing
 * its fields to an archive in a fixed order.
 *
 * A checkpoint's file is named after what its state was computed from. So a run that is started
 * again finds each search where it left it, and work that is asked for twice is done once. */
#pragma once

#include "base/error.h"

/* Raise it with any change to what an archive is shown, and keep the older layouts readable. */
enum { CHECKPOINT_VERSION = 2 };

typedef struct {
    GString *bytes;
    bool reading;
    int version; /* of the layout */
    size_t at;
    bool broken; /* more was asked for than it holds; from then on it gives zeros */
} Archive;

void archive_doubles(Archive *archive, double *values, size_t count);
void archive_double(Archive *archive, double *value);
/* These return the stored value when reading, and else the one given. */
int archive_int(Archive *archive, int value);
/* A number of things that follow, which cannot exceed what is left of the archive. */
guint archive_count(Archive *archive, guint count);
/* Reading replaces the text, and appends to the array of strings. */
void archive_text(Archive *archive, GString *text);
void archive_strings(Archive *archive, GPtrArray *strings);

enum { MODEL_HASH_LENGTH = 64 };

/* Where a run keeps its checkpoints. Each holds the hash of the model that it was computed with. */
typedef struct {
    const char *directory;
    char model_hash[MODEL_HASH_LENGTH + 1]; /* empty while there is no model */
    /* Version 1 has no hash. This says that release 0.1.0 gave the same options another energy. */
    bool version_1_differs;
} CheckpointStore;

/* A task of a job array does its share of some work, and leaves that as checkpoints. */
typedef struct {
    int task;    /* from 1 */
    int n_tasks; /* 0 for a run that does all the work */
} ArrayTask;

typedef void (*Archiver)(Archive *archive, void *state);
typedef struct Checkpoint Checkpoint;

/* With a NULL store nothing is kept. `kind` starts the file's name. */
Checkpoint *checkpoint_new(const CheckpointStore *store, const char *kind, Archiver archiver,
                           void *state);
void checkpoint_free(Checkpoint *checkpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkpoint, checkpoint_free)

/* Names something that the state depends on. Call it before the others. */
void checkpoint_depend(Checkpoint *checkpoint, const void *data, size_t size);

/* What was saved under another definition of the energy is passed over, unless this is called. Then
 * it is restored, and `salvage` must drop all of it but the geometry. */
void checkpoint_salvage_with(Checkpoint *checkpoint, void (*salvage)(void *state));

/* A name that depends on computed values differs on a processor that rounds them differently. So if
 * there is no such file, this function is asked of each of the same kind, and must read it whole.
 */
typedef bool (*Recogniser)(Archive *archive, const void *state);
void checkpoint_recognise_with(Checkpoint *checkpoint, Recogniser recognise);

bool checkpoint_exists(const Checkpoint *checkpoint);
/* Restores the state if it was ever saved. `found` may be NULL. */
bool checkpoint_load(Checkpoint *checkpoint, bool *found, Error *error);
/* Saves a final state at once, and any other only now and then, so that it costs little. */
bool checkpoint_save(Checkpoint *checkpoint, bool final, Error *error);
