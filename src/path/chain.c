#include "path/chain.h"

#include "math/vector.h"
#include "path/cycle.h"
#include "path/node_constraint.h"

/* A string grows on from an image once its RMS force is below this (hartree / bohr). */
#define GROWTH_FORCE 3e-3
/* Images nearer than this (bohr) cannot tell a direction, so such a path stays as it was guessed.
 */
#define LEAST_SPACING 0.003
/* In spacings: how far an image may move in one visit, and lie from its even place. */
#define LEASH 0.8
#define SLACK 0.5
#define TORN 3.5 /* spacings */
#define KINK 0.6 /* the short cut past an image, over the way through it */

enum { STEPS_PER_VISIT = 3 };
/* After these the images keep their places, for at a cliff they would be put back for ever. */
enum { RESPACED_SWEEPS = 15 };

Path *path_new(int n_atoms, const double *first, const double *last, int n_inner) {
    Path *path = g_new(Path, 1);
    *path = (Path){.n_images = n_inner + 2, .images = g_new0(Image, n_inner + 2)};
    path->images[0].walk = minimum_new(n_atoms, first);
    path->images[n_inner + 1].walk = minimum_new(n_atoms, last);
    return path;
}

void path_free(Path *path) {
    if (!path)
        return;
    for (int i = 0; i < path->n_images; i++)
        minimum_free(path->images[i].walk);
    g_free(path->images);
    g_free(path);
}

void path_archive(Archive *archive, const Potential *potential, Path *path) {
    path->status = (MinimumStatus)archive_int(archive, (int)path->status);
    path->n_cycles = archive_int(archive, path->n_cycles);
    path->climb = (Climb)archive_int(archive, (int)path->climb);
    const double *first = path->images[0].walk->x;
    for (Image *image = path->images; image < path->images + path->n_images; image++) {
        image->fixed = archive_int(archive, image->fixed);
        image->settled = archive_int(archive, image->settled);
        if (!archive_int(archive, image->walk != NULL))
            continue;
        if (!image->walk)
            image->walk = minimum_new(potential->n_atoms, first);
        minimum_archive(archive, potential, image->walk);
    }
}

int path_top(const Path *path) {
    int top = 0;
    for (int i = 1; i < path->n_images; i++)
        if (path->images[i].walk && path->images[i].walk->energy > path->images[top].walk->energy)
            top = i;
    return top;
}

static bool is_short(const Cycle *cycle) {
    int last = cycle->path->n_images - 1;
    return ruler_rms(cycle->tools.ruler, walk_of(cycle, 0)->x, walk_of(cycle, last)->x) <
           LEAST_SPACING * last;
}

/* The last image grown from each end. False if they have met. */
static bool find_frontiers(const Path *path, int frontier[2]) {
    frontier[0] = 0;
    frontier[1] = path->n_images - 1;
    while (frontier[0] < frontier[1] && path->images[frontier[0] + 1].walk)
        frontier[0]++;
    while (frontier[1] > frontier[0] && path->images[frontier[1] - 1].walk)
        frontier[1]--;
    return frontier[0] < frontier[1];
}

/* Relaxes an image until it has settled, its RMS force is below `enough`, or it has taken `most`
 * steps. `hold` gets its post. */
static bool relax_image(Cycle *cycle, Image *image, Hold hold, double enough, int most,
                        Error *error) {
    Minimum *walk = image->walk;
    g_autofree double *post = vector_copy(3 * (size_t)walk->n_atoms, walk->x);
    hold.post = post;
    for (int step = 0; step < most; step++) {
        image_propose(walk, &hold, &cycle->tools);
        image->settled = preset_is_met(cycle->tools.settings->preset, walk->measures, 0);
        if (image->settled || walk->measures.rms_force < enough)
            break;
        if (!image_evaluate(walk, &cycle->tools, error))
            return false;
        if (hold.anchors[0] &&
            ruler_distance(cycle->tools.ruler, walk->x, post, NULL) > 0.9 * hold.leash)
            break;
    }
    return true;
}

/* Adds an image to the lower side, so that the two meet near the top. It relaxes at a fixed
 * distance from the other side's last, so that they do meet. */
static bool add_image(Cycle *cycle, const int frontier[2], bool relaxed, Error *error) {
    int side = walk_of(cycle, frontier[1])->energy < walk_of(cycle, frontier[0])->energy;
    const Minimum *parent = walk_of(cycle, frontier[side]);
    const double *goal = walk_of(cycle, frontier[!side])->x;
    double fraction = 1.0 / (frontier[1] - frontier[0]);
    Image *image = &cycle->path->images[frontier[side] + (side ? -1 : 1)];
    g_autofree double *guess = vector_new(3 * (size_t)parent->n_atoms);
    interpolate(cycle->tools.ruler, parent->x, goal, fraction, guess);
    image->walk = image_copy(parent);
    Hold hold = {.anchors = {goal, parent->x},
                 .sphere = true,
                 .leash = fraction * gap(cycle, frontier[0], frontier[1])};
    bool ok = image_move(image->walk, guess, &cycle->tools, error) &&
              (!relaxed || relax_image(cycle, image, hold, GROWTH_FORCE, STEPS_PER_VISIT, error));
    image->settled = false;
    return ok;
}

/* The string gains two images; any other path gets all that it lacks. */
static bool grow(Cycle *cycle, Error *error) {
    const PathSettings *settings = cycle->settings;
    bool gradually = settings->method == PATH_GROWING_STRING && !is_short(cycle) &&
                     cycle->path->n_cycles < settings->image.max_cycles;
    int frontier[2];
    for (int n = 0; (!gradually || n < 2) && find_frontiers(cycle->path, frontier); n++)
        if (!add_image(cycle, frontier, gradually, error))
            return false;
    return true;
}

static bool visit(Cycle *cycle, int index, Error *error) {
    Path *path = cycle->path;
    Image *image = &path->images[index];
    if (image->fixed || image->settled)
        return true;
    int n_before = image->walk->n_cycles;
    Hold hold = path_hold(path, index, cycle->tools.ruler, cycle->settings);
    if (hold.anchors[0])
        hold.leash = LEASH * sqrt(gap(cycle, index - 1, index) * gap(cycle, index, index + 1));
    if (!relax_image(cycle, image, hold, 0, STEPS_PER_VISIT, error))
        return false;
    if (image->walk->n_cycles > n_before) {
#pragma omp critical(path_neighbours)
        for (int i = MAX(index - 1, 0); i <= MIN(index + 1, path->n_images - 1); i++)
            path->images[i].settled &= i == index;
    }
    return true;
}

/* Does both halves of some work, at once if there are two threads. */
static bool in_halves(Cycle *cycle, bool (*work)(Cycle *, int half, void *, Error *), void *context,
                      Error *error) {
    bool ok[] = {true, true};
    Error errors[2];
#pragma omp parallel for num_threads(2) if (cycle->second)
    for (int half = 0; half < 2; half++) {
        Cycle own = *cycle;
        if (half && cycle->second)
            own.tools = *cycle->second;
        ok[half] = work(&own, half, context, &errors[half]);
    }
    if (!ok[0] || !ok[1])
        *error = errors[ok[0]];
    return ok[0] && ok[1];
}

static bool sweep_side(Cycle *cycle, int side, void *top, Error *error) {
    int step = side ? 1 : -1;
    for (int i = *(int *)top + step; i >= 0 && i < cycle->path->n_images; i += step)
        if (!visit(cycle, i, error))
            return false;
    return true;
}

/* Outwards from the top, for each image hangs from its higher neighbour. */
static bool sweep(Cycle *cycle, Error *error) {
    int top = path_top(cycle->path);
    return visit(cycle, top, error) && in_halves(cycle, sweep_side, &top, error);
}

/* A new image at a place between two present ones, made from the nearer. */
static Minimum *image_at(Cycle *cycle, double place, Error *error) {
    int near = (int)round(place);
    int far = place > near ? near + 1 : MAX(near - 1, 0);
    g_autoptr(Minimum) walk = image_copy(walk_of(cycle, near));
    g_autofree double *guess = vector_new(3 * (size_t)walk->n_atoms);
    interpolate(cycle->tools.ruler, walk->x, walk_of(cycle, far)->x, fabs(place - near), guess);
    return image_move(walk, guess, &cycle->tools, error) ? g_steal_pointer(&walk) : NULL;
}

/* Where images crowd into a valley, one may step aside to keep its distance. That detour would pass
 * for length of the path, so it is put back between its neighbours. */
static bool straighten(Cycle *cycle, Error *error) {
    Path *path = cycle->path;
    g_autofree double *guess = vector_new(3 * (size_t)walk_of(cycle, 0)->n_atoms);
    for (int i = 1; i < path->n_images - 1; i++) {
        if (path->images[i].fixed ||
            gap(cycle, i - 1, i + 1) > KINK * (gap(cycle, i - 1, i) + gap(cycle, i, i + 1)))
            continue;
        interpolate(cycle->tools.ruler, walk_of(cycle, i - 1)->x, walk_of(cycle, i + 1)->x, 0.5,
                    guess);
        if (!image_move(walk_of(cycle, i), guess, &cycle->tools, error))
            return false;
        unsettle_around(path, i);
    }
    return true;
}

static bool replace_every_other(Cycle *cycle, int half, void *context, Error *error) {
    const Path *path = cycle->path;
    Minimum **moved = context;
    for (int i = 1 + half; i < path->n_images - 1; i += 2) {
        double place = path_place(path, i, cycle->tools.ruler, cycle->settings);
        if (path->images[i].fixed || fabs(place - i) <= SLACK)
            continue;
        moved[i] = image_at(cycle, place, error);
        if (!moved[i])
            return false;
    }
    return true;
}

/* Puts back the images that have strayed from even spacing. */
static bool respace(Cycle *cycle, Error *error) {
    Path *path = cycle->path;
    g_autofree Minimum **moved = g_new0(Minimum *, path->n_images);
    bool ok = in_halves(cycle, replace_every_other, (void *)moved, error);
    for (int i = 0; i < path->n_images; i++)
        if (moved[i]) {
            minimum_free(path->images[i].walk);
            path->images[i].walk = moved[i];
            unsettle_around(path, i);
        }
    return ok;
}

/* Is one gap so long that a barrier could lie unseen in it? */
static bool is_torn(const Cycle *cycle) {
    int n_gaps = cycle->path->n_images - 1;
    double whole = 0;
    double longest = 0;
    for (int i = 0; i < n_gaps; i++) {
        whole += gap(cycle, i, i + 1);
        longest = fmax(longest, gap(cycle, i, i + 1));
    }
    return longest > TORN * whole / n_gaps;
}

static bool may_respace(const Cycle *cycle) {
    return sweeps_done(cycle->path) <= (is_torn(cycle) ? 3 : 1) * RESPACED_SWEEPS;
}

static bool refine(Cycle *cycle, Error *error) {
    return (!may_respace(cycle) || (straighten(cycle, error) && respace(cycle, error))) &&
           sweep(cycle, error) && path_climb_if_due(cycle, error);
}

static bool evaluate_ends(Cycle *cycle, Error *error) {
    for (int end = 0; end < 2; end++) {
        Image *image = &cycle->path->images[end * (cycle->path->n_images - 1)];
        image->fixed = !cycle->settings->free_ends[end];
        if (!image_evaluate(image->walk, &cycle->tools, error))
            return false;
    }
    return true;
}

bool path_cycle(Path *path, Potential *potential, Potential *twin, const PathSettings *settings,
                Error *error) {
    g_autoptr(Local) local =
        local_new(potential, settings->image.microiterations, settings->image.coordinates);
    g_autoptr(Ruler) ruler = ruler_new(potential);
    g_autoptr(Local) beside = twin ? local_new(twin, local->split, local->coordinates) : NULL;
    ImageTools second = {beside, ruler, &settings->image};
    Cycle cycle = {path, settings, {local, ruler, &settings->image}, twin ? &second : NULL};
    int frontier[2];
    if (path->n_cycles++ == 0 && !evaluate_ends(&cycle, error))
        return false;
    bool growing = find_frontiers(path, frontier);
    if (!(growing ? grow(&cycle, error) : refine(&cycle, error)))
        return false;
    /* A path of greatest flux passes beside the saddle, so it is not relaxed again around it. */
    bool finished =
        is_settled(path) || (settings->method == PATH_MAXFLUX && path->climb == CLIMB_DONE);
    bool torn = !growing && finished && is_torn(&cycle);
    if (growing ? is_short(&cycle) : finished && !torn)
        path->status = MINIMUM_CONVERGED;
    else if (torn && !may_respace(&cycle))
        path->status = MINIMUM_STALLED;
    else if (path->n_cycles >= settings->image.max_cycles)
        path->status = MINIMUM_OUT_OF_CYCLES;
    return true;
}
