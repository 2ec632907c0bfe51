/* The level of theory: a system's potential, and the words that every result uses to name it. */
#pragma once

#include "qmmm/embedding.h"
#include "workflow/model/level.h"

typedef struct {
    const System *system;
    char name[128];        /* "ONIOM(GFN2-xTB:Amber)", with ONIOM-EE for electrostatic embedding */
    const char *backend;   /* "gfn2" */
    const char *method;    /* "GFN2-xTB" */
    const char *embedding; /* "mechanical" or "electrostatic"; NULL without both ML and MM */
    QmCounts tally;
    OniomOptions plan;
    Potential *potential;
    /* These two are inside `potential`. `high` is NULL for the force field alone, and where the
     * embedding's own xTB is the high level. */
    const Potential *oniom, *high;

    HighChoice choice;
    EmbeddingCharges *charges; /* NULL without electrostatic embedding */
    bool with_openmm;
    Log log; /* for the workers */
} Calculator;

/* From the rows of options_level. `movable` marks the atoms whose forces are wanted; it and the
 * system must outlive the level. In a dry run no worker is started, and the potential must not be
 * evaluated. */
Calculator *calculator_new(const System *system, const bool *movable, const Settings *settings,
                           const Log *log, Error *error);
/* The same for a caller that computes the high level itself. The potential is MM(real) - MM(model)
 * as in mechanical embedding, though the charges are chosen. */
Calculator *calculator_new_beside(const char *backend, const char *method, const System *system,
                                  const Settings *settings, const Log *log, Error *error);
void calculator_free(Calculator *level);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Calculator, calculator_free)

/* The energy is real_mm - model_mm + model_high. With electrostatic embedding both terms of the
 * model include its interaction with the charges. */
typedef struct {
    double real_mm, model_mm, model_high;
} EnergyTerms;

/* Of `point`, which must be the last that the level's potential evaluated, and alone. */
EnergyTerms calculator_energy_terms(const Calculator *level, const Point *point);

/* Adds to a summary the fields that all calculations have. */
void level_describe(const Calculator *level, json_t *summary);
/* Adds the last wavefunction's HOMO-LUMO gap, and warns of signs that it is not to be trusted. */
void calculator_review(const Calculator *level, Log *log, json_t *summary);
/* The same for a gap (hartree) that was found elsewhere. */
void calculator_review_gap(double gap, Log *log, json_t *summary);
