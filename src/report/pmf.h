/* The results of `mlmm pmf`. */
#pragma once

#include "base/json.h"
#include "workflow/pmf/refined.h"

/* Writes the tables, the figure and report.html too, and appends the verdict to `text`.
 * `refinement` is NULL without --refine. */
bool report_pmf(const PmfOptions *options, const PmfResult *result, const PmfRefinement *refinement,
                json_t *summary, GString *text, Error *error);

/* pmf_files.c: profile.csv, samples.csv and profile.png, of a result with an analysis. */
bool pmf_write_files(const PmfResult *result, Error *error);
/* The same file: report.html, from the whole summary. */
bool pmf_write_page(const PmfResult *result, const json_t *summary, Error *error);

/* A value of the coordinate as users see it, in Å or degrees. */
static inline double pmf_shown(const PmfResult *result, double value) {
    const ReactionCoordinate *coordinate = &result->umbrella.coordinate;
    return coordinate->direction * value * variable_scale(&coordinate->variable) + 0.0;
}

/* A window's constant in kcal/mol per squared Å or degree. */
static inline double pmf_shown_constant(const PmfResult *result, double k) {
    return k * KCAL_PER_HARTREE / pow(pmf_shown(result, 1), 2);
}
