/* The moments without their spare slots. */
#pragma once

#include "qm/xtb/scf.h"

/* The places, in the padded array, of the shell charges, the multipoles, the Hueckel populations
 * and, for an open shell, the spins. */
typedef struct {
    int n_shells, n_spinless, size;
    int *moments;
    int *atoms; /* in the order of the slots */
} MomentList;

MomentList moment_list(const Scf *scf);
void moment_list_clear(MomentList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MomentList, moment_list_clear)
