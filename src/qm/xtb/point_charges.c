#include "qm/xtb/point_charges_ops.h"

#include "math/vector.h"

#include <string.h>

enum { CHUNK = 512 }; /* charges, which then stay in the first cache */

static const ChargeKernels *kernels_of(const ChargeField *field) {
    static const ChargeKernels *const kernels[N_INSTRUCTION_SETS] =
        BY_INSTRUCTION_SET(&charge_kernels);
    return kernels[field->basis->set];
}

static int count_chunks(const ChargeField *field) {
    return (field->stride + CHUNK - 1) / CHUNK;
}

ChargeField *charge_field_new(const Basis *basis, PointCharges charges) {
    size_t lanes = (size_t)basis->lanes;
    size_t stride = ((size_t)charges.size + lanes - 1) / lanes * lanes;
    ChargeField *field = g_new(ChargeField, 1);
    *field = (ChargeField){basis,
                           charges.size,
                           (int)stride,
                           .x_atoms = vector_new(3 * (size_t)basis->n_atoms),
                           .x = vector_new(3 * stride),
                           .gradient = vector_new(3 * stride),
                           .values = vector_new(stride),
                           .hardness = vector_new(stride)};
    field->chunk_gradients = vector_new((size_t)count_chunks(field) * 3 * (size_t)basis->n_atoms);
    vector_assign((size_t)charges.size, field->values, charges.values);
    /* Extra points, and elements that xTB lacks, take the hardness of the nearest that it has. */
    for (int i = 0; i < field->stride; i++) {
        int number = i < charges.size ? CLAMP(charges.numbers[i], 1, XTB_LAST_ELEMENT) : 1;
        field->hardness[i] = (basis->gfn2 ? gfn2_elements : gfn1_elements)[number - 1].hardness;
    }
    return field;
}

void charge_field_free(ChargeField *field) {
    g_free(field->x_atoms);
    g_free(field->x);
    g_free(field->gradient);
    g_free(field->values);
    g_free(field->hardness);
    g_free(field->chunk_gradients);
    g_free(field);
}

void charge_field_place(ChargeField *field, const double *x, int n_threads) {
    size_t of_atoms = 3 * (size_t)field->basis->n_atoms;
    field->n_threads = field->size > CHUNK ? n_threads : 1;
    vector_assign(of_atoms, field->x_atoms, x);
    for (int axis = 0; axis < 3; axis++)
        for (int i = 0; i < field->size; i++)
            field->x[axis * field->stride + i] = x[of_atoms + (size_t)(3 * i + axis)];
}

static double hardness_of(const Basis *basis, int shell) {
    return basis_group_of(basis, basis->slot_of_shell[shell])
        ->species->hardness[basis_shell_index(basis, shell)];
}

void charge_field_potentials(const ChargeField *field, double *potentials) {
    const Basis *basis = field->basis;
#pragma omp parallel for schedule(static, 1) num_threads(field->n_threads)
    for (int shell = 0; shell < basis->n_shells; shell++) {
        int atom = basis->atom_of[basis->slot_of_shell[shell]];
        potentials[shell] = atom < 0 || !field->size
                                ? 0
                                : kernels_of(field)->potential(field, vec_at(field->x_atoms, atom),
                                                               hardness_of(basis, shell));
    }
}

static void add_chunk(const ChargeField *field, const double *shell_charges, int chunk,
                      double *on_atoms, double *on_charges) {
    const Basis *basis = field->basis;
    int first = chunk * CHUNK;
    int end = MIN(first + CHUNK, field->stride);
    memset(on_atoms, 0, 3 * (size_t)basis->n_atoms * sizeof *on_atoms);
    for (int shell = 0; shell < basis->n_shells; shell++) {
        int atom = basis->atom_of[basis->slot_of_shell[shell]];
        if (shell_charges[shell] != 0)
            vec_accumulate(on_atoms, atom, 1,
                           kernels_of(field)->gradient(field, vec_at(field->x_atoms, atom),
                                                       hardness_of(basis, shell),
                                                       shell_charges[shell], first, end));
    }
    for (int axis = 0; axis < 3; axis++)
        for (int i = first; i < MIN(end, field->size); i++) {
            on_charges[3 * i + axis] += field->gradient[axis * field->stride + i];
            field->gradient[axis * field->stride + i] = 0;
        }
}

void charge_field_add_gradient(const ChargeField *field, const double *shell_charges,
                               double *gradient) {
    size_t size = 3 * (size_t)field->basis->n_atoms;
#pragma omp parallel for schedule(static) num_threads(field->n_threads)
    for (int chunk = 0; chunk < count_chunks(field); chunk++)
        add_chunk(field, shell_charges, chunk, field->chunk_gradients + (size_t)chunk * size,
                  gradient + size);
    for (int chunk = 0; chunk < count_chunks(field); chunk++)
        vector_add(size, gradient, 1, field->chunk_gradients + (size_t)chunk * size);
}
