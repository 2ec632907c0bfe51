/* The energy at one geometry: with forces and perhaps a Hessian, or by DFT with its populations. */
#pragma once

#include "workflow/modes.h"

typedef struct {
    EnergyTerms energy;
    int n_hessian_atoms; /* 0 without a Hessian */
    QmAnalysis analysis;
} SinglePointResult;

void single_point_result_clear(SinglePointResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SinglePointResult, single_point_result_clear)

/* Writes forces.npy and, unless `hessian` is NULL, hessian.npy. */
bool stage_single_point(const Task *task, const double *x, const ModeOptions *hessian,
                        SinglePointResult *result, Error *error);

typedef struct {
    EnergyTerms energy;
    QmAnalysis analysis;
} DftResult;

void dft_result_clear(DftResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DftResult, dft_result_clear)

/* For a task whose level is DFT. Writes ml_region_with_linkH.xyz. An SCF that does not converge is
 * an ERROR_SCF. */
bool stage_dft(const Task *task, const double *x, DftResult *result, Error *error);
