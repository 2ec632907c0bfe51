#include "path/cycle.h"

#include "math/threads.h"
#include "math/vector.h"

enum { STEPS_PER_VISIT = 3 };

bool path_relax_node(PathCycle *cycle, Node *node, NodeConstraint constraint, double enough,
                     Error *error) {
    Minimum *state = node->state;
    g_autofree double *origin = vector_copy(3 * (size_t)state->n_atoms, state->x);
    constraint.origin = origin;
    if (!potential_refresh(cycle->tools.local->potential, state->x, error))
        return false;
    for (int step = 0; step < STEPS_PER_VISIT; step++) {
        node_propose(state, &constraint, &cycle->tools);
        node->settled = preset_is_met(cycle->tools.options->preset, state->measures, 0);
        if (node->settled || state->measures.rms_force < enough)
            break;
        if (!node_evaluate(state, &cycle->tools, error))
            return false;
        if (constraint.neighbours[0] && metric_distance(cycle->tools.metric, state->x, origin,
                                                        NULL) > 0.9 * constraint.max_displacement)
            break;
    }
    return true;
}

typedef struct {
    const PathCycle *cycle;
    bool (*work)(PathCycle *cycle, int half, void *context, Error *error);
    void *context;
} Halves;

static bool do_half(int half, void *context, Error *error) {
    const Halves *halves = context;
    PathCycle own = *halves->cycle;
    if (half && own.second)
        own.tools = *own.second;
    return halves->work(&own, half, halves->context, error);
}

bool path_in_halves(PathCycle *cycle, bool (*work)(PathCycle *, int half, void *, Error *),
                    void *context, Error *error) {
    return threads_side_by_side(2, cycle->second ? 2 : 1, do_half, &(Halves){cycle, work, context},
                                error);
}
