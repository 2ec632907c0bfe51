#include "workflow/pmf/window.h"

#include "base/system.h"
#include "chem/element.h"
#include "chem/valence.h"
#include "math/vector.h"
#include "qmmm/restraints.h"

#define FRICTION (2 / TIME_PER_PICOSECOND)
#define FIRST_FRICTION (20 / TIME_PER_PICOSECOND) /* which takes up the work of the new bias */

enum { MOST_WATCHED_ATOMS = 24 };
enum { SUM_LOOKS, SUM_SPEED, SUM_HIDDEN };

/* An end atom is left out, for it may change places with its like, as in a carboxylate. */
static bool *skeleton_of(const System *system, const double *x,
                         const CollectiveVariable *variable) {
    Structure whole = system_at(system, x);
    g_autoptr(Graph) bonds = valence_bonds(&whole);
    g_autofree bool *own = g_new0(bool, whole.n_atoms);
    bool *skeleton = g_new0(bool, whole.n_atoms);
    for (int start = 0, end = 0; !system->region && start < whole.n_atoms; start = end) {
        end = structure_residue_end(&whole, start);
        for (int k = 0; k < variable->n_atoms; k++)
            for (int atom = start;
                 variable->atoms[k] >= start && variable->atoms[k] < end && atom < end; atom++)
                own[atom] = true;
    }
    for (int atom = 0; atom < whole.n_atoms; atom++) {
        int n_heavy = 0;
        for (int i = 0; i < graph_degree(bonds, atom); i++)
            n_heavy += system->numbers[graph_neighbours(bonds, atom)[i]] > HYDROGEN;
        skeleton[atom] = (system->region ? system->in_qm[atom] : own[atom]) &&
                         system->numbers[atom] > HYDROGEN && n_heavy > 1;
    }
    return skeleton;
}

/* All pairs of the coordinate's atoms and of the skeleton's nearest to them. */
static GArray *choose_hidden(const System *system, const double *x,
                             const CollectiveVariable *variable) {
    g_autofree bool *left = skeleton_of(system, x, variable);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(Edge));
    int chosen[MOST_WATCHED_ATOMS] = {0};
    for (int k = 0; k < variable->n_atoms; k++)
        left[variable->atoms[k]] = true;
    for (int count = 0; count < MOST_WATCHED_ATOMS; count++) {
        double least = INFINITY;
        for (int atom = 0; atom < system->structure->n_atoms; atom++)
            for (int k = 0; left[atom] && k < variable->n_atoms; k++)
                if (atom_distance(x, atom, variable->atoms[k]) < least) {
                    least = atom_distance(x, atom, variable->atoms[k]);
                    chosen[count] = atom;
                }
        if (isinf(least))
            break;
        left[chosen[count]] = false;
        for (int i = 0; i < count; i++)
            g_array_append_vals(pairs, &(Edge){chosen[i], chosen[count]}, 1);
    }
    return pairs;
}

Umbrella umbrella_new(const Task *task, const ReactionCoordinate *coordinate,
                      const double *reactant, double kt, guint64 seed) {
    const System *system = task_system(task);
    Dynamics *dynamics = dynamics_new(task_potential(task), reactant,
                                      (DynamicsOptions){system->topology, .heavy_hydrogens = true,
                                                        .coordinate = &coordinate->variable});
    Umbrella umbrella = {task,
                         *coordinate,
                         reactant,
                         dynamics,
                         vector_new((size_t)dynamics->n_atoms),
                         choose_hidden(system, reactant, &coordinate->variable),
                         kt,
                         seed,
                         dynamics_cycles_in(dynamics, SEGMENT_TIME),
                         0};
    for (int atom = 0; atom < dynamics->n_atoms; atom++)
        umbrella.masses[atom] =
            system->movable[atom] ? element_mass(system->numbers[atom]) * MASS_PER_DALTON : 0;
    return umbrella;
}

void umbrella_clear(Umbrella *umbrella) {
    dynamics_free(umbrella->dynamics);
    g_free(umbrella->masses);
    g_clear_pointer(&umbrella->hidden, g_array_unref);
}

Window *window_new(const Umbrella *umbrella, int id, double centre, double k, MdState state,
                   int n_settling) {
    Window *window = g_new(Window, 1);
    *window = (Window){umbrella->replica,
                       id,
                       centre,
                       k,
                       n_settling,
                       n_settling,
                       .state = state,
                       .values = g_array_new(FALSE, TRUE, sizeof(double)),
                       .sums = g_array_new(FALSE, TRUE, sizeof(double))};
    g_array_set_size(window->sums, SUM_HIDDEN + 2 * umbrella->hidden->len);
    return window;
}

void window_free(Window *window) {
    md_state_clear(&window->state);
    g_array_unref(window->values);
    g_array_unref(window->sums);
    g_free(window);
}

void window_archive(Archive *archive, const Umbrella *umbrella, Window *window) {
    archive_double(archive, &window->centre);
    archive_double(archive, &window->k);
    window->n_settling = archive_int(archive, window->n_settling);
    window->goal = archive_int(archive, window->goal);
    window->retired = archive_int(archive, window->retired);
    md_state_archive(archive, umbrella->dynamics, &window->state);
    g_array_set_size(window->values, archive_count(archive, window->values->len));
    archive_doubles(archive, (double *)window->values->data, window->values->len);
    archive_doubles(archive, (double *)window->sums->data, window->sums->len);
    reaction_watch_archive(archive, &window->watch);
}

int window_length(const Umbrella *umbrella, const Window *window) {
    return (int)window->values->len / umbrella->block;
}

typedef struct {
    const Umbrella *umbrella;
    Window *window;
} OpenWindow;

static void add_look(const Umbrella *umbrella, const double *x, double *sums) {
    sums[SUM_LOOKS]++;
    sums[SUM_SPEED] += sqrt(variable_mobility(&umbrella->coordinate.variable, x, umbrella->masses));
    for (size_t i = 0; i < umbrella->hidden->len; i++) {
        Edge pair = g_array_index(umbrella->hidden, Edge, i);
        double distance = atom_distance(x, pair.a, pair.b);
        sums[SUM_HIDDEN + 2 * i] += distance;
        sums[SUM_HIDDEN + 2 * i + 1] += distance * distance;
    }
}

static bool observe(const MdSample *sample, void *context, Error *error) {
    const Umbrella *umbrella = ((OpenWindow *)context)->umbrella;
    Window *window = ((OpenWindow *)context)->window;
    double value = coordinate_value(&umbrella->coordinate, sample->x, window->centre);
    (void)error;
    g_array_append_val(window->values, value);
    if (sample->n_cycles % dynamics_cycles_in(umbrella->dynamics, WATCH_INTERVAL))
        return true;
    reaction_watch_look(&window->watch, umbrella->task, &umbrella->coordinate.variable,
                        umbrella->reactant, sample->x);
    if (sample->n_cycles > window->n_settling * umbrella->block)
        add_look(umbrella, sample->x, (double *)window->sums->data);
    return true;
}

static void archive_open_window(Archive *archive, void *context) {
    window_archive(archive, ((OpenWindow *)context)->umbrella, ((OpenWindow *)context)->window);
}

static Checkpoint *checkpoint_of(OpenWindow *open, const CheckpointStore *store) {
    Checkpoint *checkpoint = checkpoint_new(store, "window", archive_open_window, open);
    const CollectiveVariable *variable = &open->umbrella->coordinate.variable;
    checkpoint_depend(checkpoint, open->umbrella->reactant,
                      task_dimension(open->umbrella->task) * sizeof(double));
    checkpoint_depend(checkpoint, variable, sizeof *variable);
    checkpoint_depend(checkpoint, (const int[]){open->window->replica, open->window->id},
                      2 * sizeof(int));
    return checkpoint;
}

static bool take_up(const Umbrella *umbrella, Window *window, const CheckpointStore *store,
                    Error *error) {
    g_autoptr(Window) kept = window_new(umbrella, window->id, 0, 0, (MdState){0}, 0);
    OpenWindow open = {umbrella, kept};
    kept->replica = window->replica;
    g_autoptr(Checkpoint) checkpoint = checkpoint_of(&open, store);
    if (!checkpoint_load(checkpoint, NULL, error))
        return false;
    if (kept->values->len > window->values->len) {
        Window behind = *window;
        *window = *kept;
        window->goal = MAX(behind.goal, window_length(umbrella, window));
        *kept = behind;
    }
    return true;
}

static bool is_done(const Umbrella *umbrella, const Window *window) {
    return window_length(umbrella, window) >= window->goal ||
           reaction_watch_has_seen(&window->watch);
}

bool window_run(const Umbrella *umbrella, Window *window, Potential *potential,
                const CheckpointStore *store, Error *error) {
    if (!take_up(umbrella, window, store, error))
        return false;
    const ReactionCoordinate *coordinate = &umbrella->coordinate;
    OpenWindow open = {umbrella, window};
    g_autoptr(Checkpoint) checkpoint = checkpoint_of(&open, store);
    g_autoptr(GArray) bias = g_array_new(FALSE, FALSE, sizeof(Restraint));
    g_array_append_vals(
        bias, &(Restraint){coordinate->variable, coordinate->direction * window->centre, window->k},
        1);
    g_autoptr(Potential) biased = restrained_new(potential, bias);
    while (!is_done(umbrella, window)) {
        bool is_early = 4 * window_length(umbrella, window) < window->n_settling;
        MdSegment segment = {umbrella->kt,
                             is_early ? FIRST_FRICTION : FRICTION,
                             umbrella->block,
                             observe,
                             &open,
                             system_interrupted,
                             task_system(umbrella->task)->structure};
        if (!dynamics_advance(umbrella->dynamics, biased, &segment, &window->state, error) ||
            !checkpoint_save(checkpoint, is_done(umbrella, window), error))
            return false;
    }
    return true;
}

UmbrellaSamples window_samples(const Umbrella *umbrella, const Window *window) {
    const double *values = (const double *)window->values->data;
    int count = (int)window->values->len;
    int first = window->n_settling * umbrella->block;
    first = count <= first
                ? count / 2
                : first + series_equilibrated_from(values + first, count - first, umbrella->block);
    return (UmbrellaSamples){window->centre, window->k, values + first, count - first};
}

double window_speed(const Window *window) {
    const double *sums = (const double *)window->sums->data;
    return sums[SUM_SPEED] / sums[SUM_LOOKS];
}

Moments window_hidden_distance(const Window *window, guint index) {
    const double *sums = (const double *)window->sums->data;
    double mean = sums[SUM_HIDDEN + 2 * index] / sums[SUM_LOOKS];
    return (Moments){mean,
                     fmax(sums[SUM_HIDDEN + 2 * index + 1] / sums[SUM_LOOKS] - mean * mean, 0)};
}
