/* What the pipeline keeps of a finished stage, and what its checkpoint holds. */
#pragma once

#include "vib/thermo.h"
#include "workflow/driver.h"

typedef enum {
    STAGE_EXTRACT,
    STAGE_TOPOLOGY,
    STAGE_SCAN,
    STAGE_PATH,
    STAGE_TS,
    STAGE_IRC,
    STAGE_MINIMUM,
    STAGE_FREQ,
    STAGE_DFT
} StageKind;

typedef struct {
    int n_frames;
    bool is_bridge, converged;
} SegmentRecord;

typedef struct {
    StageKind kind;
    bool restored;
    double seconds;
    int n_gradients;
    GPtrArray *warnings, *files;
    /* A scan's start and ends; a path's segments, and then its prepared ends; a transition state
     * and, if it has an imaginary mode, the same moved by 1 bohr along the lowest; an IRC; a
     * minimum; or a geometry with its DFT energy. NULL before there is a system. */
    Frames *frames;

    /* Each of the rest is that of the kinds named. */
    double pocket_charge; /* extract */
    bool input_matches;   /* topology */
    int n_unconverged;    /* scan */
    GArray *segments;     /* path: of SegmentRecord */
    SearchStatus status;  /* path, transition state, minimum */
    GArray *imaginary;    /* transition state, frequencies: of double, 1/cm; may be NULL */
    struct {
        bool converged;
        int n_frames;
    } branches[2]; /* IRC */
    Thermo thermo; /* frequencies */
} StageRecord;

/* Takes ownership of the frames. */
StageRecord stage_record_new(StageKind kind, Frames *frames);
void stage_record_clear(StageRecord *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StageRecord, stage_record_clear)

/* An Archiver for one. */
void stage_record_archive(Archive *archive, void *record);
/* Reads all but the frames from the layout of version 1. */
void stage_record_migrate(Archive *archive, StageRecord *record);
