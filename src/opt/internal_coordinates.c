#include "opt/internal_coordinates.h"

#include "chem/primitive.h"
#include "math/lbfgs.h"
#include "math/vector.h"
#include "opt/tric.h"

enum { MOST_FITTING_STEPS = 100 };

/* The springs' values and derivatives at one geometry. */
typedef struct {
    double *q;
    Vec (*d)[4];
} Frame;

struct Chart {
    ChartPlan plan;
    size_t n_springs, n_x, n_q;
    Frame centre, there;
    double *constants;
    Stiffness *stiffness;
    Bodies *bodies;            /* or NULL */
    double *compact, *weighed; /* scratch, in x and in q */
};

static const Spring *spring_at(const Chart *chart, size_t index) {
    return &g_array_index(chart->plan.springs, Spring, index);
}

static void measure(const Chart *chart, const double *x, Frame *frame) {
    for (size_t s = 0; s < chart->n_springs; s++)
        frame->q[s] = spring_value(spring_at(chart, s), x, frame->d[s]);
}

static Frame new_frame(size_t n_springs) {
    return (Frame){vector_new(n_springs), (Vec(*)[4])vector_new(12 * n_springs)};
}

Chart *chart_new(const ChartPlan *plan) {
    size_t n_springs = plan->springs->len;
    size_t n_x = atom_set_dimension(plan->set);
    Chart *chart = g_new(Chart, 1);
    *chart = (Chart){.plan = *plan,
                     .n_springs = n_springs,
                     .n_x = n_x,
                     .n_q = n_springs + n_x,
                     .centre = new_frame(n_springs),
                     .there = new_frame(n_springs),
                     .constants = vector_new(n_springs + n_x),
                     .stiffness = stiffness_new(plan->set, plan->springs, plan->diagonal, plan->x),
                     .compact = vector_new(n_x),
                     .weighed = vector_new(n_springs + n_x)};
    for (size_t i = 0; i < chart->n_q; i++)
        chart->constants[i] =
            i < n_springs ? spring_at(chart, i)->k : plan->diagonal[(i - n_springs) / 3];
    measure(chart, plan->x, &chart->centre);
    if (plan->coordinates == COORDINATES_TRIC)
        chart->bodies = bodies_new(plan->set, plan->springs, plan->x);
    return chart;
}

void chart_free(Chart *chart) {
    g_free(chart->centre.q);
    g_free(chart->centre.d);
    g_free(chart->there.q);
    g_free(chart->there.d);
    g_free(chart->constants);
    stiffness_free(chart->stiffness);
    g_clear_pointer(&chart->bodies, bodies_free);
    g_free(chart->compact);
    g_free(chart->weighed);
    g_free(chart);
}

size_t chart_size(const Chart *chart) {
    return chart->n_q;
}

const double *chart_constants(const Chart *chart) {
    return chart->constants;
}

void chart_push(const Chart *chart, const double *compact, double *q) {
    vector_assign(chart->n_x, q + chart->n_springs, compact);
    for (size_t s = 0; s < chart->n_springs; s++) {
        const Spring *spring = spring_at(chart, s);
        q[s] = 0;
        for (int i = 0; i < spring_n_atoms(spring); i++) {
            int slot = chart->plan.set->slot[spring->atoms[i]];
            if (slot >= 0)
                q[s] += vec_dot(chart->centre.d[s][i], vec_at(compact, slot));
        }
    }
}

static void pull(const Chart *chart, const Frame *frame, const double *q, double *compact) {
    vector_assign(chart->n_x, compact, q + chart->n_springs);
    if (chart->bodies && frame == &chart->there)
        bodies_pull_back(chart->bodies, compact);
    for (size_t s = 0; s < chart->n_springs; s++) {
        const Spring *spring = spring_at(chart, s);
        for (int i = 0; i < spring_n_atoms(spring); i++) {
            int slot = chart->plan.set->slot[spring->atoms[i]];
            if (slot >= 0)
                vec_accumulate(compact, slot, q[s], frame->d[s][i]);
        }
    }
}

void chart_pull(const Chart *chart, const double *q, double *compact) {
    pull(chart, &chart->centre, q, compact);
}

static void weigh(const Chart *chart, const double *q, double *out) {
    for (size_t i = 0; i < chart->n_q; i++)
        out[i] = chart->constants[i] * q[i];
}

void chart_load(Chart *chart, const double *compact, double *q) {
    vector_assign(chart->n_x, chart->compact, compact);
    stiffness_solve(chart->stiffness, chart->compact);
    chart_push(chart, chart->compact, q);
    weigh(chart, q, q);
}

static bool is_delocalised(const Chart *chart) {
    return chart->plan.coordinates >= COORDINATES_DELOCALISED;
}

/* The delocalised coordinates are (B' K B)^-1 B' K q; this gives them as a displacement in q. */
static void delocalise(Chart *chart, double *shift) {
    weigh(chart, shift, shift);
    chart_pull(chart, shift, chart->compact);
    stiffness_solve(chart->stiffness, chart->compact);
    chart_push(chart, chart->compact, shift);
}

void chart_visit(Chart *chart, const double *x, double *shift) {
    const AtomSet *set = chart->plan.set;
    for (int i = 0; i < set->size; i++)
        vec_put(chart->compact, i,
                vec_sub(vec_at(x, set->atoms[i]), vec_at(chart->plan.x, set->atoms[i])));
    if (chart->plan.coordinates == COORDINATES_CARTESIAN) {
        chart_push(chart, chart->compact, shift);
        return;
    }
    if (chart->bodies)
        bodies_displace(chart->bodies, x, chart->compact);
    vector_assign(chart->n_x, shift + chart->n_springs, chart->compact);
    measure(chart, x, &chart->there);
    for (size_t s = 0; s < chart->n_springs; s++) {
        shift[s] = chart->there.q[s] - chart->centre.q[s];
        if (spring_at(chart, s)->kind == SPRING_TORSION && fabs(shift[s]) > G_PI)
            shift[s] -= copysign(2 * G_PI, shift[s]);
    }
    if (is_delocalised(chart))
        delocalise(chart, shift);
}

void chart_pull_there(Chart *chart, const double *q, double *compact) {
    if (is_delocalised(chart)) {
        chart_pull(chart, q, compact);
        chart_load(chart, compact, chart->weighed);
        q = chart->weighed;
    }
    pull(chart, chart->plan.coordinates == COORDINATES_CARTESIAN ? &chart->centre : &chart->there,
         q, compact);
}

typedef struct {
    Chart *chart;
    double *x;
    double *target, *miss, *strain; /* in q */
} Fit;

static double misfit(const double *compact_x, double *gradient, void *context) {
    Fit *fit = context;
    Chart *chart = fit->chart;
    atom_set_scatter(chart->plan.set, compact_x, fit->x);
    chart_visit(chart, fit->x, fit->miss);
    vector_add(chart->n_q, fit->miss, -1, fit->target);
    weigh(chart, fit->miss, fit->strain);
    chart_pull_there(chart, fit->strain, gradient);
    return vector_dot(chart->n_q, fit->miss, fit->strain) / 2;
}

/* Redundant coordinates cannot all take their values, so the stiff ones get their way. */
void chart_follow(Chart *chart, const double *step, double *x) {
    g_autofree double *storage = vector_new(3 * chart->n_q);
    g_autofree double *compact_x = vector_new(chart->n_x);
    g_autoptr(Relaxer) relaxer = relaxer_new(chart->n_x);
    Fit fit = {chart, x, storage, storage + chart->n_q, storage + 2 * chart->n_q};
    chart_push(chart, step, fit.target);
    atom_set_gather(chart->plan.set, chart->plan.x, compact_x);
    vector_add(chart->n_x, compact_x, 1, step);
    relax(relaxer,
          &(RelaxPlan){misfit, &fit, stiffness_precondition, chart->stiffness, INFINITY,
                       1e-4 * vector_largest(chart->n_x, step), INFINITY, MOST_FITTING_STEPS},
          compact_x);
    atom_set_scatter(chart->plan.set, compact_x, x);
}
