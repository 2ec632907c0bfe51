#include "vib/thermo.h"

#include "chem/element.h"
#include "chem/rigid_motions.h"
#include "chem/symmetry.h"
#include "math/vector.h"

/* CODATA 2018, in atomic units, where Planck's constant is 2 pi. */
#define BOLTZMANN 3.166811563e-6
#define HARTREE_PER_WAVENUMBER 4.556335252912e-6
#define ELECTRONS_PER_DALTON 1822.888486209
#define ATMOSPHERE 3.443966757e-9

#define ROTOR_WAVENUMBER 100.0 /* where a mode is half oscillator and half rotor */
#define ROTOR_INERTIA 3.9202e6 /* Grimme's bound on a rotor's moment, 1e-44 kg m^2 */

/* Entropies and heat capacities are summed in units of k. */
static void add_mode(Thermo *sum, double wavenumber, double kt) {
    double quantum = wavenumber * HARTREE_PER_WAVENUMBER;
    double u = quantum / kt;
    double occupation = 1 / expm1(u);
    double oscillator = u * occupation - log1p(-exp(-u));
    double moment = 1 / (2 * quantum + 1 / ROTOR_INERTIA);
    double rotor = 0.5 + 0.5 * log(2 * G_PI * moment * kt);
    double weight = 1 / (1 + pow(ROTOR_WAVENUMBER / wavenumber, 4));
    sum->zero_point += quantum / 2;
    sum->energy += quantum * (0.5 + occupation);
    sum->entropy += weight * oscillator + (1 - weight) * rotor;
    sum->heat_capacity += u * u * occupation * (1 + occupation);
}

static void add_gas(Thermo *sum, const ThermoOptions *options, const Vibrations *vibrations,
                    const int *numbers, const double *x) {
    const AtomSet *set = vibrations->set;
    double kt = BOLTZMANN * options->temperature;
    g_autofree double *masses = vector_new((size_t)vibrations->n_atoms);
    double mass = 0;
    for (int i = 0; i < set->size; i++)
        mass += masses[set->atoms[i]] = element_mass(numbers[set->atoms[i]]) * ELECTRONS_PER_DALTON;
    sum->entropy +=
        2.5 + 1.5 * log(mass * kt / (2 * G_PI)) + log(kt / (options->pressure * ATMOSPHERE));
    double moments[3];
    principal_moments(x, masses, set->atoms, set->size, moments);
    size_t n_rigid = atom_set_dimension(set) - vibrations->n_modes;
    g_autofree double *shape = vector_copy(3 * (size_t)vibrations->n_atoms, x);
    Line axis = long_axis(x, masses, set->atoms, set->size);
    for (int atom = 0; n_rigid == 5 && atom < vibrations->n_atoms;
         atom++) /* it may be a little bent */
        vec_accumulate(shape, atom, -1, offset_from_line(axis, vec_at(x, atom)));
    sum->symmetry_number = options->symmetry_number
                               ? options->symmetry_number
                               : symmetry_number(vibrations->n_atoms, numbers, shape);
    if (n_rigid == 5)
        sum->entropy += 1 + log(2 * moments[2] * kt / sum->symmetry_number);
    else if (n_rigid == 6)
        sum->entropy += 1.5 +
                        0.5 * log(G_PI * pow(2 * kt, 3) * moments[0] * moments[1] * moments[2]) -
                        log(sum->symmetry_number);
    sum->energy += (double)n_rigid * kt / 2;
    sum->heat_capacity += (double)n_rigid / 2;
    sum->enthalpy = kt; /* pV */
}

static bool is_free(const Vibrations *vibrations, const int *numbers) {
    for (int atom = 0; atom < vibrations->n_atoms; atom++)
        if (numbers[atom] && vibrations->set->slot[atom] < 0)
            return false;
    return true;
}

Thermo thermo_of(const ThermoOptions *options, const Vibrations *vibrations, const int *numbers,
                 const double *x) {
    Thermo sum = {.entropy = log(options->multiplicity)};
    for (size_t i = 0; i < vibrations->n_modes; i++)
        if (vibrations->wavenumbers[i] > options->zero_cutoff)
            add_mode(&sum, vibrations->wavenumbers[i], BOLTZMANN * options->temperature);
    if (is_free(vibrations, numbers))
        add_gas(&sum, options, vibrations, numbers, x);
    sum.entropy *= BOLTZMANN;
    sum.heat_capacity *= BOLTZMANN;
    sum.enthalpy += sum.energy;
    sum.free_energy = sum.enthalpy - options->temperature * sum.entropy;
    return sum;
}
