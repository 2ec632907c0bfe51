#include "io/atom_lines.h"

#include "base/call_context.h"
#include "chem/units.h"

enum { FEWEST_ATOMS_TO_THREAD = 1000 };

void atom_lines_write(AtomLines *memory, FILE *out, const Structure *structure, const double *x,
                      AtomPrinter print) {
    AtomLines once = {0};
    AtomLines *kept = memory ? memory : &once;
    if (!kept->lines)
        *kept = (AtomLines){g_new0(char *, (size_t)structure->n_atoms + 1),
                            g_new0(double, 3 * (size_t)structure->n_atoms)};
    CallContext *call = call_context();
#pragma omp parallel for schedule(dynamic, 128) if (structure->n_atoms >= FEWEST_ATOMS_TO_THREAD)
    for (int atom = 0; atom < structure->n_atoms; atom++) {
        Vec position = vec_at(x, atom);
        Vec shift = vec_sub(position, vec_at(kept->x, atom));
        if (!kept->lines[atom] || vec_dot(shift, shift) != 0) {
            WITHIN_CALL(call);
            g_free(kept->lines[atom]);
            kept->lines[atom] = print(structure, atom, vec_scale(ANGSTROM_PER_BOHR, position));
            vec_put(kept->x, atom, position);
        }
    }
    for (int atom = 0; atom < structure->n_atoms; atom++)
        fputs(kept->lines[atom], out);
    atom_lines_clear(&once);
}

void atom_lines_clear(AtomLines *memory) {
    g_clear_pointer(&memory->lines, g_strfreev);
    g_clear_pointer(&memory->x, g_free);
}
