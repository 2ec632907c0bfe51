/* What the pipeline keeps of a finished stage, and what its checkpoint holds. */
#pragma once

#include "vib/thermo.h"
#include "workflow/basin.h"

typedef enum {
    STAGE_EXTRACT,
    STAGE_TOPOLOGY,
    STAGE_SCAN,
    STAGE_PATH,
    STAGE_TS,
    STAGE_IRC,
    STAGE_MINIMUM,
    STAGE_FREQ,
    STAGE_DFT,
    STAGE_BASIN,
    STAGE_ELECTRONS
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
    /* A scan's start and ends; a path's segments; a transition state
     * and, if it has an imaginary mode, the same moved by 1 bohr along the lowest; an IRC; one or
     * more minima; a geometry with its DFT energy; or a basin's three states, and its transition
     * state moved along the mode. NULL before there is a system. */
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
    BasinOutcome basin;
    struct {
        double excited[3]; /* e, at each state, as in QmAnalysis */
        double gap;        /* hartree: the least of theirs */
    } electrons;
} StageRecord;

/* Takes ownership of the frames. */
StageRecord stage_record_new(StageKind kind, Frames *frames);
void stage_record_clear(StageRecord *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StageRecord, stage_record_clear)

/* An Archiver for one. */
void stage_record_archive(Archive *archive, void *record);
/* Reads all but the frames from the layout of version 1. */
void stage_record_migrate(Archive *archive, StageRecord *record);
