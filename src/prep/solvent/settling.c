#include "prep/solvent/settling.h"

#include "base/system.h"
#include "chem/element.h"
#include "math/vector.h"
#include "md/dynamics.h"
#include "prep/solvent/packing.h"
#include "qmmm/oniom.h"

#define KT (300 * HARTREE_PER_KELVIN)
#define FRICTION (10 / TIME_PER_PICOSECOND)
/* Residues farther than this outside the sphere are left out meanwhile. */
#define FELT_REACH (6 * BOHR_PER_ANGSTROM)
/* Of steepest descent, which must be stable on the stiffest mode of a water. */
#define STEP_PER_FORCE 0.5 /* bohr^2 / hartree */
#define LONGEST_STEP 0.15  /* bohr */
/* Of the long-range forces: a third of the period of the fastest libration, with heavy hydrogens.
 */
#define FAR_STEP (20 * TIME_PER_FEMTOSECOND)
#define CELL_EDGE (5.5 * BOHR_PER_ANGSTROM) /* it holds as many atoms as a block of the kernels */
enum { DESCENT_STEPS = 60, DESCENT_STEPS_PER_FAR = 15 };

static int by_cell(const void *a, const void *b) {
    Vec p = vec_scale(1 / CELL_EDGE, ((const Water *)a)->oxygen);
    Vec q = vec_scale(1 / CELL_EDGE, ((const Water *)b)->oxygen);
    double ahead = floor(p.x) != floor(q.x)   ? p.x - q.x
                   : floor(p.y) != floor(q.y) ? p.y - q.y
                                              : p.z - q.z;
    return (ahead > 0) - (ahead < 0);
}

static bool *atoms_felt(const Mixture *mixture) {
    const Structure *structure = mixture->structure;
    bool *felt = g_new0(bool, structure->n_atoms);
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        for (int i = start; i < end && !felt[i]; i++)
            if (mixture->kept[i] &&
                mixture_distance(mixture, vec_at(structure->x, i)) < mixture->radius + FELT_REACH)
                memset(felt + start, true, (size_t)(end - start));
    }
    return felt;
}

static bool descend(const OniomOptions *options, double *x, Error *error) {
    g_autoptr(Potential) potential = oniom_new(options, NULL);
    g_autofree double *near = vector_new(3 * (size_t)options->n_atoms);
    g_autofree double *far = vector_new(3 * (size_t)options->n_atoms);
    potential->ops->start_trajectory(potential, x);
    for (int step = 0; step < DESCENT_STEPS; step++) {
        if (!potential->ops->evaluate_group(potential, GROUP_NEAR, &(Point){x, 0, near}, error) ||
            (step % DESCENT_STEPS_PER_FAR == 0 &&
             !potential->ops->evaluate_group(potential, GROUP_FAR, &(Point){x, 0, far}, error)))
            return false;
        for (int atom = 0; atom < options->n_atoms; atom++) {
            Vec slope = vec_add(vec_at(near, atom), vec_at(far, atom));
            if (options->movable[atom])
                vec_accumulate(x, atom, -fmin(STEP_PER_FORCE, LONGEST_STEP / vec_norm(slope)),
                               slope);
        }
    }
    return true;
}

static bool equilibrate(const OniomOptions *options, Structure *structure, double time,
                        guint64 seed, Error *error) {
    g_autoptr(Potential) potential = oniom_new(options, NULL);
    g_autoptr(Dynamics) dynamics = dynamics_new(
        potential, structure->x,
        (DynamicsOptions){options->topology, .heavy_hydrogens = true, .far_step = FAR_STEP});
    g_auto(MdState) state = {0};
    MdSegment segment = {KT, FRICTION, dynamics_cycles_in(dynamics, SEGMENT_TIME),
                         .cancelled = system_interrupted, .names = structure};
    if (!md_state_start(&state, dynamics, structure->x, KT, seed, error))
        return false;
    while (state.n_cycles < dynamics_cycles_in(dynamics, time))
        if (!dynamics_advance(dynamics, potential, &segment, &state, error))
            return false;
    g_free(structure->x);
    structure->x = md_state_geometry(&state, dynamics);
    return true;
}

static bool settle_for(Mixture *mixture, double time, guint64 seed, Error *error) {
    g_array_sort(mixture->waters, by_cell);
    g_auto(Solvated) near = {0};
    if (!mixture_build(mixture, mixture->kept, &near, error))
        return false;
    Structure *structure = near.structure;
    g_autofree int *numbers = g_new(int, structure->n_atoms);
    g_autofree bool *movable = g_new(bool, structure->n_atoms);
    for (int atom = 0; atom < structure->n_atoms; atom++) {
        numbers[atom] = structure->atoms[atom].number;
        movable[atom] = atom >= near.first_water && numbers[atom];
    }
    OniomOptions options = {
        structure->n_atoms,    numbers, movable, near.topology, .max_mm_threads = G_MAXINT,
        .splits_coulomb = true};
    if (!descend(&options, structure->x, error))
        return false;
    for (int atom = 0; atom < structure->n_atoms; atom++)
        movable[atom] &= numbers[atom] == HYDROGEN ||
                         mixture_distance(mixture, vec_at(structure->x, atom)) <
                             (mixture->rim + mixture->radius) / 2 - 1 * BOHR_PER_ANGSTROM;
    if (time > 0 && !equilibrate(&options, structure, time, seed, error))
        return false;
    mixture_update(mixture, &near, structure->x);
    return true;
}

/* Gaps between the packed water and the solute gather into cavities as it settles. The outer water
 * settles as long as the inner, for it is what screens the solute's distant charges. */
static bool settle_in_rounds(Mixture *mixture, guint64 seed, Log *log, Error *error) {
    static const double picoseconds[] = {1.6, 1.0, 0.6, 0};
    for (size_t round = 0; round < G_N_ELEMENTS(picoseconds); round++) {
        if (round && !packing_fill_cavities(mixture))
            break;
        log_line(log, LOG_PROGRESS, "Settling %u waters", mixture->waters->len);
        if (!settle_for(mixture, picoseconds[round] * TIME_PER_PICOSECOND, seed + round, error))
            return false;
    }
    return true;
}

/* Each round builds a topology, so the atoms that are felt are first cut out of what may be a huge
 * one. Its first water goes along, as the pattern for the new ones. */
bool settle_water(Mixture *mixture, guint64 seed, Log *log, Error *error) {
    const Structure *structure = mixture->structure;
    if (!mixture->waters->len)
        return true;
    g_autofree bool *felt = atoms_felt(mixture);
    g_autofree bool *cut = g_memdup2(felt, (size_t)structure->n_atoms);
    int pattern = first_water(mixture->source.topology->names);
    if (pattern >= 0)
        memset(cut + pattern, true, (size_t)(structure_residue_end(structure, pattern) - pattern));
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, 1);
    Mixture part = *mixture;
    part.waters = part.ions = none;
    g_auto(Solvated) solute = {0};
    if (!mixture_build(&part, cut, &solute, error))
        return false;
    for (int from = 0, to = 0; from < structure->n_atoms; from++)
        if (cut[from])
            felt[to++] = felt[from];
    part = *mixture;
    part.source = (Parm7Source){solute.text, mixture->source.path, solute.topology};
    part.structure = solute.structure;
    part.kept = felt;
    return settle_in_rounds(&part, seed, log, error);
}
