#include "prep/solvent/settling.h"

#include "base/system.h"
#include "chem/element.h"
#include "math/vector.h"
#include "md/dynamics.h"
#include "qmmm/oniom.h"

#define KT (300 * HARTREE_PER_KELVIN)
#define FRICTION (10 / TIME_PER_PICOSECOND)
/* Residues farther than this outside the sphere are left out meanwhile. */
#define FELT_REACH (6 * BOHR_PER_ANGSTROM)
/* Of steepest descent, which must be stable on the stiffest mode of a water. */
#define STEP_PER_FORCE 0.5 /* bohr^2 / hartree */
#define LONGEST_STEP 0.15  /* bohr */
enum { DESCENT_STEPS = 60 };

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

static void descend(const OniomOptions *options, double *x) {
    g_autoptr(Potential) potential = oniom_new(options, NULL);
    g_autofree double *gradient = vector_new(3 * (size_t)options->n_atoms);
    for (int step = 0; step < DESCENT_STEPS; step++) {
        potential->ops->low_level_rough(potential, &(Point){x, 0, gradient});
        for (int atom = 0; atom < options->n_atoms; atom++) {
            Vec slope = vec_at(gradient, atom);
            if (options->movable[atom])
                vec_accumulate(x, atom, -fmin(STEP_PER_FORCE, LONGEST_STEP / vec_norm(slope)),
                               slope);
        }
    }
}

static bool equilibrate(const OniomOptions *options, Structure *structure, double time,
                        guint64 seed, Error *error) {
    g_autoptr(Potential) potential = oniom_new(options, NULL);
    g_autoptr(Dynamics) dynamics = dynamics_new(
        potential, structure->x, (DynamicsOptions){options->topology, .heavy_hydrogens = true});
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

bool settle_water(Mixture *mixture, double time, guint64 seed, Error *error) {
    g_autofree bool *felt = atoms_felt(mixture);
    g_auto(Solvated) near = {0};
    if (!mixture_build(mixture, felt, &near, error))
        return false;
    Structure *structure = near.structure;
    g_autofree int *numbers = g_new(int, structure->n_atoms);
    g_autofree bool *movable = g_new(bool, structure->n_atoms);
    for (int atom = 0; atom < structure->n_atoms; atom++) {
        numbers[atom] = structure->atoms[atom].number;
        movable[atom] = atom >= near.first_water && numbers[atom];
    }
    OniomOptions options = {structure->n_atoms, numbers, movable, near.topology,
                            .max_mm_threads = G_MAXINT};
    descend(&options, structure->x);
    for (int atom = 0; atom < structure->n_atoms; atom++)
        movable[atom] &= numbers[atom] == HYDROGEN ||
                         mixture_distance(mixture, vec_at(structure->x, atom)) <
                             (mixture->rim + mixture->radius) / 2 - 1 * BOHR_PER_ANGSTROM;
    if (time > 0 && !equilibrate(&options, structure, time, seed, error))
        return false;
    mixture_update(mixture, &near, structure->x);
    return true;
}
