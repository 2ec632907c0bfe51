/* A single point with DFT in the place of the high level. */
#pragma once

#include "workflow/model/system.h"

typedef struct {
    double model; /* hartree: the DFT energy, which includes the point charges if there are any */
    double total; /* hartree: MM(real) - MM(model) + that */
} DftEnergies;

/* `settings` needs the rows of options_level and options_general, and either options_dft or
 * options_dft_stage. The embedding charges are chosen from the system, so all its geometries share
 * them. Writes ml_region_with_linkH.xyz and result.yaml into `out_dir`, which it creates, and adds
 * the fields of `mlmm dft` to `summary`. An SCF that does not converge is an ERROR_SCF. */
bool stage_dft(const System *system, const Settings *settings, const double *x, const char *out_dir,
               Log *log, DftEnergies *energies, json_t *summary, Error *error);

/* Takes a second to find what would stop stage_dft from starting: the functional, the basis, the
 * engine. Call it before a long search. */
bool dft_check(const System *system, const Settings *settings, Log *log, Error *error);
