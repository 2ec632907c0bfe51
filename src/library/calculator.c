/* The public functions for energies and gradients. */
#include "cli/calculation.h"
#include "cli/job_setup.h"
#include "cli/summary.h"
#include "library/entry.h"
#include "math/instruction_set.h"
#include "math/vector.h"
#include "report/model.h"

#include <cblas.h>
#include <omp.h>

#define REVIEW_STEP (0.2 * BOHR_PER_ANGSTROM)

struct RetortCalculator {
    Call call;
    char **words;
    Job job;
    Calculation calculation;
    RetortSystem system;
    int n_threads;    /* as the level has chosen them */
    double *reviewed; /* [n_atoms][3]: the geometry of the last review; NULL before the first */
    bool has_wavefunction; /* the last evaluation succeeded */
};

static bool start(RetortCalculator *self, Error *error) {
    Calculation *calculation = &self->calculation;
    if (!instruction_set_check(error) || !job_read_settings(&self->job, error))
        return false;
    bool on_all = settings_bool(&self->job.settings, "frozen_forces");
    if (!calculation_open(calculation, &self->job, on_all ? FORCES_ON_ALL : FORCES_ON_MOVABLE,
                          error))
        return false;
    const System *system = calculation->system;
    const Calculator *calculator = calculation->task.calculator;
    self->system =
        (RetortSystem){system->structure->n_atoms,
                       system->numbers,
                       calculation->x,
                       system->in_qm,
                       system->movable,
                       calculator->oniom.openmm ||
                           (calculator->engine && calculator->engine->traits & QM_IN_WORKER)};
    self->n_threads = omp_get_max_threads();
    return true;
}

static void destroy(RetortCalculator *self) {
    calculation_clear(&self->calculation);
    job_clear(&self->job);
    g_strfreev(self->words);
    g_free(self->reviewed);
    g_free(self);
}

RetortCalculator *retort_calculator_new(const char *const *words, const RetortCaller *caller,
                                        RetortError *error) {
    RetortCalculator *self = g_new0(RetortCalculator, 1);
    call_init(&self->call, caller);
    ENTER_LIBRARY(&self->call);
    self->words = g_strdupv((char **)words);
    job_init(&self->job, &command_calculator, self->words);
    Error problem;
    if (start(self, &problem))
        return self;
    entry_fail(error, summary_exit_code(&problem), &problem);
    destroy(self);
    return NULL;
}

void retort_calculator_free(RetortCalculator *calculator) {
    if (!calculator)
        return;
    ENTER_LIBRARY(&calculator->call);
    destroy(calculator);
}

const RetortSystem *retort_calculator_system(const RetortCalculator *calculator) {
    return &calculator->system;
}

/* The first atom, counted from 1, with a component that is not finite; or 0. */
static int first_not_finite(int n_atoms, const double *values) {
    for (int i = 0; i < 3 * n_atoms; i++)
        if (!isfinite(values[i]))
            return i / 3 + 1;
    return 0;
}

/* A review costs part of a gradient, so it waits until a QM atom has moved some way. */
static void review_if_moved(RetortCalculator *self, const double *x) {
    const QmRegion *region = self->calculation.system->region;
    bool has_moved = !self->reviewed;
    for (int i = 0; region && !has_moved && i < region->n_real; i++)
        has_moved = vec_norm(vec_sub(vec_at(x, region->real[i]),
                                     vec_at(self->reviewed, region->real[i]))) > REVIEW_STEP;
    if (!has_moved)
        return;
    task_review(&self->calculation.task);
    g_free(self->reviewed);
    self->reviewed = vector_copy(3 * (size_t)self->system.n_atoms, x);
}

static bool evaluate(RetortCalculator *self, Point *point, Error *error) {
    const Task *task = &self->calculation.task;
    int atom = first_not_finite(self->system.n_atoms, point->x);
    if (atom)
        return fail(error, ERROR_INPUT, "look at the step that led here",
                    "the position of atom %d is not finite", atom);
    omp_set_num_threads(self->n_threads);
    openblas_set_num_threads(1); /* as xTB's engine left it, and the caller has had it since */
    self->has_wavefunction = potential_evaluate(task_potential(task), point, 1, error);
    if (!self->has_wavefunction)
        return false;
    if (!isfinite(point->energy) || first_not_finite(self->system.n_atoms, point->gradient))
        return fail(error, ERROR_INPUT, "look for atoms that lie on top of each other",
                    "the energy or a force is not finite");
    review_if_moved(self, point->x);
    return true;
}

RetortStatus retort_calculator_evaluate(RetortCalculator *calculator, const double *positions,
                                        double *energy, double *gradient, RetortError *error) {
    ENTER_LIBRARY(&calculator->call);
    Point point = {positions, 0, gradient};
    Error problem;
    if (!evaluate(calculator, &point, &problem))
        return entry_fail(error, summary_exit_code(&problem), &problem);
    *energy = point.energy;
    return RETORT_OK;
}

char *retort_calculator_summary(RetortCalculator *calculator) {
    ENTER_LIBRARY(&calculator->call);
    const Task *task = &calculator->calculation.task;
    if (calculator->has_wavefunction)
        task_review(task);
    report_task(task, calculator->job.summary);
    json_object_set_new(calculator->job.summary, "status", json_string("ok"));
    json_auto_t *summary = summary_compose(&calculator->job, NULL);
    return entry_json(summary);
}
