#include "workflow/refine/trainer.h"

#include "base/system.h"
#include "math/vector.h"
#include "qm/correction/hyperparameters.h"

/* The most values (gaussian_process_rows) in one regression, which takes 4 bytes times their
 * square.
 */
enum { ROWS_TO_TUNE = 1500, ROWS_NEARBY = 3500, ROWS_OVERALL = 8000 };
enum { FEWEST_TO_TUNE = 3, FEWEST_TO_REGRESS = 6 }; /* points, however many rows they have */
#define GROWTH_TO_RETUNE 1.4

/* What two evaluations may differ by: hartree, and a share of the energy for single precision. */
#define ABSOLUTE_NOISE 1e-5
#define RELATIVE_NOISE 3e-7

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TrainingPoint, training_point_free)

static bool add_level(QmState *state, double sign, size_t size, TrainingPoint **points, guint count,
                      Error *error) {
    g_autofree double *gradients = vector_new(size * count);
    g_autofree QmPoint *results = g_new(QmPoint, count);
    for (guint i = 0; i < count; i++)
        results[i] = (QmPoint){.x = points[i]->sites, .gradient = gradients + i * size};
    if (!qm_evaluate(state, results, count, error))
        return false;
    for (guint i = 0; i < count; i++) {
        points[i]->energy += sign * results[i].energy;
        vector_add(size, points[i]->gradient, sign, results[i].gradient);
    }
    return true;
}

static bool compare_levels(Trainer *self, TrainingPoint **points, guint count, Error *error) {
    size_t size = model_site_dimension(self->upper_model);
    if (!add_level(self->lower->state, -1, size, points, count, error))
        return false;
    for (guint i = 0; i < count; i++)
        points[i]->lower_energy = -points[i]->energy;
    double started = system_seconds();
    if (!add_level(self->upper->state, 1, size, points, count, error)) {
        error_prefix(error, "%s: ", self->upper_model->name);
        return false;
    }
    self->seconds += system_seconds() - started;
    if (count > 1)
        return true;
    g_auto(QmAnalysis) analysis = qm_analyse(self->upper->state);
    points[0]->excited_electrons = analysis.excited_electrons;
    calculator_review(self->upper, self->log);
    return true;
}

/* A model's name or a calculator's file does not say all that its energies depend on. This gradient
 * is no part of the budget. */
static bool check_unchanged(const Trainer *self, const Calculator *level, Error *error) {
    if (!self->n_reused || level->model->options.level.kind != LEVEL_ML)
        return true;
    const TrainingPoint *before = self->set->points->pdata[0];
    double energy = before->lower_energy + (level == self->upper ? before->energy : 0);
    g_autoptr(Calculator) twin = calculator_twin(level, before->x, error);
    g_autoptr(TrainingPoint) now = training_point_new(level->model, before->x, before->label);
    if (!twin || !add_level(twin->state, 1, model_site_dimension(level->model), &now, 1, error))
        return false;
    double change = fabs(now->energy - energy);
    return change <= ABSOLUTE_NOISE + RELATIVE_NOISE * fabs(energy) ||
           fail(error, ERROR_USAGE, "move that directory aside, or choose another --refine-dir",
                "the energy of %s has changed by %.1e hartree since %s was filled",
                level->model->name, change, self->set->store.directory);
}

/* PySCF takes a second to start, and only then tells whether it has the functional. */
bool refine_options_check(const RefineOptions *options, const Task *task, const double *x,
                          Error *error) {
    const Calculator *lower = task->calculator;
    const Level *level = &options->level;
    if (level->kind != LEVEL_DFT)
        return !level->kind || level_check(level, model_molecule(lower->model),
                                           lower->model->charges != NULL, error);
    g_autoptr(Model) model = model_at_level(lower->model, level);
    g_autoptr(Calculator) upper =
        calculator_new(model, lower->oniom.movable, x, false, task->log, error);
    return upper != NULL;
}

Trainer *trainer_new(const Task *task, const RefineOptions *options, const double *x,
                     Error *error) {
    Calculator *lower = task->calculator;
    g_autoptr(Trainer) self = g_new(Trainer, 1);
    *self = (Trainer){lower, model_at_level(lower->model, &options->level), .log = task->log,
                      .budget = options->max_gradients, .hyper = hyperparameters_typical()};
    self->upper =
        calculator_new(self->upper_model, lower->oniom.movable, x, false, task->log, error);
    if (self->upper)
        self->set = training_set_open(lower->model, self->upper_model, options->directory,
                                      options->branch, error);
    if (!self->set)
        return NULL;
    self->n_reused = (int)self->set->points->len;
    log_line(task->log, LOG_MILESTONE, "Upper level: %s, with %d training points in %s",
             self->upper_model->name, self->n_reused, self->set->store.directory);
    return check_unchanged(self, lower, error) && check_unchanged(self, self->upper, error)
               ? g_steal_pointer(&self)
               : NULL;
}

void trainer_free(Trainer *self) {
    if (!self)
        return;
    training_set_free(self->set);
    calculator_free(self->upper);
    model_free(self->upper_model);
    g_free(self);
}

static bool learn_batch(Trainer *self, GPtrArray *batch, Error *error) {
    if (!carry_on(system_interrupted, error))
        return false;
    if (batch->len && !compare_levels(self, (TrainingPoint **)batch->pdata, batch->len, error))
        return false;
    while (batch->len)
        if (!training_set_add(self->set, g_ptr_array_steal_index(batch, 0), error))
            return false;
    return true;
}

bool trainer_evaluate_list(Trainer *self, const GPtrArray *geometries, PointLabel label,
                           GPtrArray *points, Error *error) {
    g_autoptr(GPtrArray) batch =
        g_ptr_array_new_with_free_func((GDestroyNotify)training_point_free);
    for (guint i = 0; i < geometries->len; i++) {
        if (!training_set_find(self->set, geometries->pdata[i]))
            g_ptr_array_add(batch,
                            training_point_new(self->upper_model, geometries->pdata[i], label));
        /* Only a geometry that is evaluated alone has its electrons analysed. */
        bool full = i == 0 || (int)batch->len == calculator_concurrency(self->upper);
        if ((full || i + 1 == geometries->len) && !learn_batch(self, batch, error))
            return false;
    }
    for (guint i = 0; points && i < geometries->len; i++)
        g_ptr_array_add(points, (void *)training_set_find(self->set, geometries->pdata[i]));
    return true;
}

const TrainingPoint *trainer_evaluate(Trainer *self, const double *x, PointLabel label,
                                      Error *error) {
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    g_ptr_array_add(list, (void *)x);
    return trainer_evaluate_list(self, list, label, NULL, error) ? training_set_find(self->set, x)
                                                                 : NULL;
}

static Observation *observation_at(const Trainer *self, guint index) {
    return ((const TrainingPoint *)self->set->points->pdata[index])->observation;
}

static guint count_for(const Trainer *self, guint n, size_t n_rows, guint fewest) {
    guint fitting = (guint)(n_rows / gaussian_process_rows(observation_at(self, 0)));
    return MIN(n, MAX(fitting, fewest));
}

/* Of the first n: those nearest to `first`, and then each time the farthest from all that are
 * chosen. */
static GPtrArray *choose(const Trainer *self, guint n, const Observation *first, guint n_near,
                         guint count) {
    GPtrArray *chosen = g_ptr_array_new();
    g_autofree bool *taken = g_new0(bool, n);
    g_autofree double *from_first = vector_new(n);
    for (guint i = 0; i < n; i++)
        from_first[i] = observation_distance(first, observation_at(self, i));
    g_autofree double *from_chosen = vector_copy(n, from_first);
    while (chosen->len < count) {
        bool near = chosen->len < n_near;
        guint best = n;
        for (guint i = 0; i < n; i++)
            if (!taken[i] && (best == n || (near ? from_first[i] < from_first[best]
                                                 : from_chosen[i] > from_chosen[best])))
                best = i;
        taken[best] = true;
        g_ptr_array_add(chosen, observation_at(self, best));
        for (guint i = 0; i < n; i++)
            from_chosen[i] = fmin(from_chosen[i], observation_distance(observation_at(self, best),
                                                                       observation_at(self, i)));
    }
    return chosen;
}

/* Near points show the noise, and far ones the scales. */
static void tune(Trainer *self) {
    guint n = self->set->points->len;
    if (n < 2 || n < GROWTH_TO_RETUNE * self->tuned_at)
        return;
    guint count = count_for(self, n, ROWS_TO_TUNE, FEWEST_TO_TUNE);
    g_autoptr(GPtrArray) some =
        choose(self, n, observation_at(self, n - 1), (count + 1) / 2, count);
    self->hyper = hyperparameters_fit(self->hyper, some);
    self->tuned_at = n;
    g_autoptr(GString) line = g_string_new("Hyperparameters:");
    for (int i = 0; i < N_HYPERPARAMETERS; i++)
        g_string_append_printf(line, " %.2g", self->hyper.values[i]);
    log_line(self->log, LOG_DETAIL, "%s", line->str);
}

Knowledge trainer_knowledge(Trainer *self) {
    tune(self);
    return (Knowledge){self->set->points->len, self->hyper};
}

GaussianProcess *trainer_regress(const Trainer *self, Knowledge knowledge,
                                 const TrainingPoint *focus, Error *error) {
    guint n = knowledge.n_points;
    guint count = count_for(self, n, focus ? ROWS_NEARBY : ROWS_OVERALL, FEWEST_TO_REGRESS);
    g_autoptr(GPtrArray) chosen = focus ? choose(self, n, focus->observation, count, count)
                                        : choose(self, n, observation_at(self, n - 1), 1, count);
    return gaussian_process_new(knowledge.hyper, chosen, error);
}

double trainer_uncertainty(const Trainer *self, const GaussianProcess *process, const double *x) {
    g_autofree double *sites = model_sites(self->upper_model, x);
    descriptor_place(self->set->descriptor, sites);
    return gaussian_process_uncertainty(process, self->set->descriptor->features);
}

static double *uncertainties_of(const Trainer *self, const GaussianProcess *process,
                                const Frames *frames) {
    double *uncertainties = vector_new((size_t)frames_count(frames));
    for (int i = 0; i < frames_count(frames); i++) {
        g_autofree double *x = frames_geometry(frames, i);
        uncertainties[i] =
            training_set_find(self->set, x) ? 0 : trainer_uncertainty(self, process, x);
    }
    return uncertainties;
}

double trainer_most_uncertainty(const Trainer *self, const GaussianProcess *process,
                                const Frames *frames) {
    g_autofree double *uncertainties = uncertainties_of(self, process, frames);
    return vector_largest((size_t)frames_count(frames), uncertainties);
}

/* With nothing known yet they are evenly spaced. */
static bool pick_frames(Trainer *self, const Frames *frames, double goal, int count,
                        GPtrArray *picked, Error *error) {
    int n = frames_count(frames);
    if (!self->set->points->len) {
        for (int i = 0; i < MIN(count, n); i++)
            g_ptr_array_add(picked, frames_geometry(frames, i * n / MIN(count, n)));
        return true;
    }
    g_autoptr(GaussianProcess) process =
        trainer_regress(self, trainer_knowledge(self), NULL, error);
    if (!process)
        return false;
    g_autofree double *uncertainties = uncertainties_of(self, process, frames);
    while ((int)picked->len < count && vector_largest((size_t)n, uncertainties) > goal) {
        int worst = (int)cblas_idamax(n, uncertainties, 1);
        g_ptr_array_add(picked, frames_geometry(frames, worst));
        log_line(self->log, LOG_PROGRESS, "Gradient %3d  frame %d, unsure by %.2f kcal/mol",
                 trainer_spent(self) + (int)picked->len, worst + 1,
                 uncertainties[worst] * KCAL_PER_HARTREE);
        uncertainties[worst] = 0;
    }
    return true;
}

bool trainer_explore(Trainer *self, const Frames *frames, Exploration plan, Error *error) {
    for (int left = MIN(plan.most, trainer_left(self)); left > 0;) {
        g_autoptr(GPtrArray) picked = g_ptr_array_new_with_free_func(g_free);
        if (!pick_frames(self, frames, plan.goal, MIN(plan.batch, left), picked, error) ||
            !trainer_evaluate_list(self, picked, (PointLabel){0}, NULL, error))
            return false;
        left = picked->len ? left - (int)picked->len : 0;
    }
    return true;
}
