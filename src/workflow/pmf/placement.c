#include "workflow/pmf/placement.h"

#include "math/random.h"
#include "math/vector.h"

/* In standard deviations, between the means of neighbours: as aimed at, and at most. */
#define SPACING 1.8
#define WIDEST_GAP 2.8
#define FAR_APART 9.0 /* in widths on flat ground */
#define SOFTENED                                                                                   \
    2.5 /* a variance, over that on flat ground, which says that the top is as curved as the bias  \
         */
#define BASIN_DEPTH 6.0 /* kT */
#define STIFFEST 16.0   /* times the usual k */
/* In radians: a stiffer bias would vibrate too fast for the time step. */
#define MOST_PHASE_PER_STEP 1.2

/* In segments: from a neighbour's state, from a frame of a path, and from the reactant as given. */
enum { SETTLING = 4, SETTLING_FROM_PATH = 12, SETTLING_FROM_INPUT = 20, MOST_WINDOWS = 300 };

static double stiffest_k(const Umbrella *umbrella) {
    const Dynamics *dynamics = umbrella->dynamics;
    double mobility =
        variable_mobility(&umbrella->coordinate.variable, umbrella->reactant, dynamics->masses);
    return fmin(STIFFEST * umbrella->kt / pow(umbrella->coordinate.width, 2),
                pow(MOST_PHASE_PER_STEP / dynamics->steps.step, 2) / mobility);
}

static double usual_k(const Umbrella *umbrella) {
    return fmin(umbrella->kt / pow(umbrella->coordinate.width, 2), stiffest_k(umbrella) / 2);
}

static guint64 next_key(const Umbrella *umbrella, const GPtrArray *windows) {
    return random_stream(umbrella->seed, windows->len).state;
}

static bool add_at_rest(const Umbrella *umbrella, const double *x, double centre, int n_settling,
                        GPtrArray *windows, Error *error) {
    MdState state = {0};
    bool ok = md_state_start(&state, umbrella->dynamics, x, umbrella->kt,
                             next_key(umbrella, windows), error);
    g_ptr_array_add(windows, window_new(umbrella, (int)windows->len, centre, usual_k(umbrella),
                                        state, n_settling));
    return ok;
}

bool placement_begin(const Umbrella *umbrella, const Frames *path, const double *top,
                     GPtrArray *windows, Error *error) {
    const ReactionCoordinate *coordinate = &umbrella->coordinate;
    double middle = (coordinate->start + coordinate->end) / 2;
    if (!path)
        return add_at_rest(umbrella, umbrella->reactant,
                           coordinate_value(coordinate, umbrella->reactant, middle),
                           SETTLING_FROM_INPUT, windows, error) &&
               (!top || add_at_rest(umbrella, top, coordinate_value(coordinate, top, middle),
                                    SETTLING_FROM_INPUT, windows, error));
    double last = -INFINITY;
    for (int i = 0; i < frames_count(path); i++) {
        g_autofree double *x = frames_geometry(path, i);
        double value = coordinate_value(coordinate, x, middle);
        if (value < last + SPACING * sqrt(umbrella->kt / usual_k(umbrella)))
            continue;
        last = value;
        if (!add_at_rest(umbrella, x, value, SETTLING_FROM_PATH, windows, error))
            return false;
    }
    return true;
}

static bool was_tried(const GPtrArray *windows, double centre, double k) {
    for (guint i = 0; i < windows->len; i++) {
        const Window *window = windows->pdata[i];
        if (window->k == k && fabs(window->centre - centre) < 1e-9)
            return true;
    }
    return false;
}

/* One whose mean should come to lie at `mean`, where the free energy has that slope. The same is
 * asked for again if the last one ran off beyond its neighbours, so then it is made stiffer. */
static void add_beside(const Umbrella *umbrella, const Window *parent, double mean, double slope,
                       double k, GPtrArray *windows) {
    while (was_tried(windows, mean + slope / k, k)) {
        if (k >= stiffest_k(umbrella))
            return;
        k = fmin(2 * k, stiffest_k(umbrella));
    }
    MdState state =
        md_state_branch(&parent->state, umbrella->dynamics, next_key(umbrella, windows));
    g_ptr_array_add(windows,
                    window_new(umbrella, (int)windows->len, mean + slope / k, k, state, SETTLING));
}

static bool stiffen(const Umbrella *umbrella, const Survey *survey, GPtrArray *windows) {
    guint before = windows->len;
    for (int i = 0; i < survey->n; i++) {
        Window *window = survey->windows[i];
        double k = fmin(2 * window->k, stiffest_k(umbrella));
        if (window_length(umbrella, window) > window->n_settling || k <= window->k ||
            survey->moments[i].variance < SOFTENED * umbrella->kt / window->k)
            continue;
        window->retired = true;
        add_beside(umbrella, window, survey->moments[i].mean, survey_slope(survey, i), k, windows);
    }
    return windows->len > before;
}

/* A short run underestimates its spread, and a long one may have a wide one for a slow reason. */
static double spread_of(const Umbrella *umbrella, const Survey *survey, int index) {
    double flat = sqrt(umbrella->kt / survey->samples[index].k);
    const Window *window = survey->windows[index];
    bool is_settled = window_length(umbrella, window) > window->n_settling;
    return CLAMP(sqrt(survey->moments[index].variance), is_settled ? 0 : 0.7 * flat, 1.3 * flat);
}

static void step_from(const Umbrella *umbrella, const Survey *survey, int last, int direction,
                      GPtrArray *windows) {
    double k = fmax(survey->samples[last].k / 2, usual_k(umbrella));
    double step = SPACING * (spread_of(umbrella, survey, last) + sqrt(umbrella->kt / k)) / 2;
    add_beside(umbrella, survey->windows[last], survey->moments[last].mean + direction * step,
               survey_slope(survey, last), k, windows);
}

/* Was a window aimed to the left of this one, and has ended on its right? */
static bool a_step_fell_back(const Survey *survey, int index) {
    for (int i = index + 1; i < survey->n; i++)
        if (survey->samples[i].centre < survey->samples[index].centre)
            return true;
    return false;
}

/* The stretch between the reactant and a scan's top is covered from the top down. On the way up, a
 * floppy reactant is pushed into whatever reaction its present shape allows.
 *
 * A window that ran off its aim left a smaller gap, so the next is stiffer. Once the stiffest has
 * been tried there, the gap is a jump of some other coordinate, and more windows would not close
 * it. */
static void fill_gaps(const Umbrella *umbrella, const Survey *survey, GPtrArray *windows) {
    for (int i = 1; i < survey->n; i++) {
        double gap = survey->moments[i].mean - survey->moments[i - 1].mean;
        double spreads[] = {spread_of(umbrella, survey, i - 1), spread_of(umbrella, survey, i)};
        double slopes[] = {survey_slope(survey, i - 1), survey_slope(survey, i)};
        double softer = fmin(survey->samples[i - 1].k, survey->samples[i].k);
        if (2 * gap <= WIDEST_GAP * (spreads[0] + spreads[1]) || softer >= stiffest_k(umbrella))
            continue;
        bool is_sharp_top =
            2 * (slopes[0] - slopes[1]) / gap > usual_k(umbrella) || a_step_fell_back(survey, i);
        if (gap > FAR_APART * umbrella->coordinate.width && !is_sharp_top) {
            step_from(umbrella, survey, i, -1, windows);
            continue;
        }
        double k =
            CLAMP(2 * (slopes[0] - slopes[1]) / gap, usual_k(umbrella), stiffest_k(umbrella));
        double share = spreads[0] / (spreads[0] + spreads[1]);
        int parent = survey->windows[i]->id > survey->windows[i - 1]->id ? i - 1 : i;
        add_beside(umbrella, survey->windows[parent], survey->moments[i - 1].mean + share * gap,
                   slopes[0] + share * (slopes[1] - slopes[0]), fmax(k, softer), windows);
    }
}

bool placement_holds_basin(const Umbrella *umbrella, const Survey *survey, int side) {
    const ReactionCoordinate *coordinate = &umbrella->coordinate;
    double inner_edge =
        coordinate->start + (side ? 0.75 : 0.25) * (coordinate->end - coordinate->start);
    int step = side ? -1 : 1;
    double energy = 0;
    for (int i = side ? survey->n - 1 : 0;
         i + step >= 0 && i + step < survey->n && step * (inner_edge - survey->moments[i].mean) > 0;
         i += step) {
        energy += (survey_slope(survey, i) + survey_slope(survey, i + step)) / 2 *
                  (survey->moments[i + step].mean - survey->moments[i].mean);
        if (energy < -BASIN_DEPTH * umbrella->kt)
            return true;
    }
    return false;
}

/* Has a window beyond this one been given up, because something else reacted there? */
static bool is_blocked(const Window *last, int outwards, const GPtrArray *windows) {
    for (guint i = 0; i < windows->len; i++) {
        const Window *window = windows->pdata[i];
        if (reaction_watch_has_seen(&window->watch) &&
            outwards * (window->centre - last->centre) > 0)
            return true;
    }
    return false;
}

static void go_outwards(const Umbrella *umbrella, const Survey *survey, int side,
                        GPtrArray *windows) {
    const ReactionCoordinate *coordinate = &umbrella->coordinate;
    int outwards = side ? 1 : -1;
    int last = side ? survey->n - 1 : 0;
    double beyond =
        outwards * (survey->moments[last].mean - (side ? coordinate->end : coordinate->start));
    bool against_wall = outwards * (survey->samples[last].centre - survey->moments[last].mean) >
                        12 * coordinate->width;
    if (beyond >= coordinate->reach || is_blocked(survey->windows[last], outwards, windows) ||
        ((beyond >= 0 || against_wall) && placement_holds_basin(umbrella, survey, side)))
        return;
    step_from(umbrella, survey, last, outwards, windows);
}

bool placement_extend(const Umbrella *umbrella, GPtrArray *windows) {
    g_auto(Survey) survey = survey_new(umbrella, windows);
    guint before = windows->len;
    if (!survey.n || before >= MOST_WINDOWS)
        return false;
    if (stiffen(umbrella, &survey, windows))
        return true;
    fill_gaps(umbrella, &survey, windows);
    go_outwards(umbrella, &survey, 0, windows);
    go_outwards(umbrella, &survey, 1, windows);
    return windows->len > before;
}
