#include "report/reaction_step.h"

#include "chem/geometry.h"
#include "workflow/bond_changes.h"

static double activation_enthalpy(const ReactionStep *step, EnergyKind kind) {
    const double *energies = step->energies[kind == ENERGY_GIBBS ? ENERGY_POTENTIAL : ENERGY_DFT];
    return (energies[STATE_TS] + step->thermo[STATE_TS].enthalpy - energies[STATE_REACTANT] -
            step->thermo[STATE_REACTANT].enthalpy) *
           KCAL_PER_HARTREE;
}

static double activation_entropy(const ReactionStep *step) {
    return (step->thermo[STATE_TS].entropy - step->thermo[STATE_REACTANT].entropy) *
           CAL_PER_HARTREE;
}

void report_activation(const ReactionStep *step, EnergyKind kind, json_t *energies) {
    if (kind == ENERGY_GIBBS_REFINED) {
        step = step->refined;
        kind = ENERGY_GIBBS;
    }
    json_object_update_new(energies,
                           json_pack("{s:f, s:f}", "activation_enthalpy_kcal",
                                     activation_enthalpy(step, kind),
                                     "activation_entropy_cal_per_mol_k", activation_entropy(step)));
}

/* In angstrom. */
static double length_at(const ReactionStep *step, const BondChange *bond, int state) {
    g_autofree double *x = frames_geometry(step->states, state);
    return atom_distance(x, bond->a, bond->b) * ANGSTROM_PER_BOHR;
}

json_t *describe_distances(const Task *task, const ReactionStep *step) {
    g_autoptr(GArray) changes = task_bond_changes_along(task, step->states);
    json_t *list = json_array();
    for (guint i = 0; i < changes->len; i++) {
        const BondChange *bond = &g_array_index(changes, BondChange, i);
        json_t *lengths = json_object();
        for (int state = 0; state < N_STATES; state++)
            json_object_set_new(lengths, state_labels[state],
                                json_rounded(length_at(step, bond, state), 3));
        json_array_append_new(
            list, json_pack("{s:[ii], s:s, s:s, s:o}", "atoms", bond->a + 1, bond->b + 1, "label",
                            pair_label(task_system(task), (int[]){bond->a, bond->b}).text, "change",
                            bond->formed ? "forms" : "breaks", "angstrom", lengths));
    }
    return list;
}

json_t *describe_basin(const BasinOutcome *basin) {
    static const char *const names[N_BASIN_STATUSES] = {"untested", "holds", "unsettled"};
    return json_pack("{s:s, s:b, s:i, s:o}", "status", names[basin->status], "rearranged",
                     basin->moved, "n_searches", basin->n_searches, "last_shift_kcal",
                     json_rounded(basin->shift * KCAL_PER_HARTREE, 2));
}

void print_step(const Task *task, const ReactionStep *step, GString *text) {
    if (!step->states)
        return;
    g_autoptr(GArray) changes = task_bond_changes_along(task, step->states);
    if (changes->len)
        g_string_append_printf(text, "\nReacting distances of %s (Å), at R, %s and P\n", step->tag,
                               step->irc ? "TS" : "the top");
    for (guint i = 0; i < changes->len; i++) {
        const BondChange *bond = &g_array_index(changes, BondChange, i);
        g_string_append_printf(text, "  %s  %.3f  %.3f  %.3f\n",
                               pair_label(task_system(task), (int[]){bond->a, bond->b}).text,
                               length_at(step, bond, STATE_REACTANT),
                               length_at(step, bond, STATE_TS),
                               length_at(step, bond, STATE_PRODUCT));
    }
    if (step_has_energies(step, ENERGY_GIBBS))
        g_string_append_printf(text, "ΔH‡ %.2f kcal/mol, ΔS‡ %.2f cal/(mol K)\n",
                               activation_enthalpy(step, ENERGY_GIBBS), activation_entropy(step));
    if (step->refined)
        print_step(task, step->refined, text);
}
