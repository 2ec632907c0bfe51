/* Times the force field: mm_gradient TOPOLOGY LAYERED_PDB. Prints, as JSON, the least seconds for
 * one gradient with every atom movable, and with the file's frozen layer, and for the Hessian of
 * the movable atoms. */
#include "base/system.h"
#include "chem/layers.h"
#include "io/parm7.h"
#include "io/structure_file.h"
#include "mm/force_field.h"

#include <math.h>
#include <stdio.h>

enum { N_REPEATS = 20, N_HESSIANS = 3 };

static double time_gradient(const ForceFieldOptions *options, const double *x, double *energy) {
    g_autoptr(ForceField) field = force_field_new(options);
    g_autofree double *gradient = g_new(double, 3 * (size_t)options->topology->n_atoms);
    double least = INFINITY;
    for (int i = 0; i < N_REPEATS; i++) {
        double started = system_seconds();
        *energy = force_field_evaluate(field, x, gradient);
        least = fmin(least, system_seconds() - started);
    }
    return least;
}

static double time_hessian(const ForceFieldOptions *options, const double *x) {
    g_autoptr(ForceField) field = force_field_new(options);
    g_autofree int *slot = g_new(int, options->topology->n_atoms);
    int count = 0;
    for (int i = 0; i < options->topology->n_atoms; i++)
        slot[i] = options->movable[i] ? count++ : -1;
    size_t dimension = 3 * (size_t)count;
    g_autofree double *hessian = g_new0(double, dimension *dimension);
    double least = INFINITY;
    for (int i = 0; i < N_HESSIANS; i++) {
        double started = system_seconds();
        force_field_add_hessian(field, x, slot, dimension, hessian);
        least = fmin(least, system_seconds() - started);
    }
    return least;
}

int main(int argc, char **argv) {
    Error error = {.message = "usage: mm_gradient TOPOLOGY LAYERED_PDB"};
    g_autoptr(Topology) topology = argc == 3 ? parm7_read(argv[1], &error) : NULL;
    g_autoptr(Structure) structure = topology ? structure_read(argv[2], &error) : NULL;
    if (!structure) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    g_autofree Layer *layers = g_new0(Layer, structure->n_atoms);
    g_autofree bool *movable = g_new(bool, structure->n_atoms);
    layers_from_b_factors(structure, layers);
    for (int i = 0; i < structure->n_atoms; i++)
        movable[i] = layers[i] != LAYER_FROZEN;
    double hessian =
        time_hessian(&(ForceFieldOptions){.topology = topology, .movable = movable}, structure->x);
    for (InstructionSet set = instruction_set(); set < N_INSTRUCTION_SETS; set++) {
        double energy = 0;
        ForceFieldOptions options = {.topology = topology, .kernel = kernel_for(set)};
        double all = time_gradient(&options, structure->x, &energy);
        options.movable = movable;
        double layered = time_gradient(&options, structure->x, &energy);
        printf("{\"kernel\": \"%s\", \"all\": %g, \"layered\": %g, \"hessian\": %g, "
               "\"energy_hartree\": %.10f}\n",
               instruction_set_names[set], all, layered, hessian, energy);
    }
    return 0;
}
