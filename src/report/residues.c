#include "report/residues.h"

#include "report/methods.h"
#include "report/model.h"
#include "workflow/bond_changes.h"

enum { N_NAMED = 3, N_PRINTED = 15 };
#define LEAST_NAMED (0.3 / KCAL_PER_HARTREE)

/* The rest of the water is summed up. */
static bool is_listed(const ResidueInfo *residue) {
    return !residue->is_water || residue->recomputed || residue->in_qm;
}

static json_t *json_kcal_if_any(double hartree) {
    return isfinite(hartree) ? json_kcal(hartree) : NULL;
}

static json_t *describe_residue(const ResidueAnalysis *analysis, int residue) {
    const Atom *atom = residue_first_atom(analysis, residue);
    Spread barrier = residue_effect(analysis, residue, EFFECT_BARRIER);
    int number = 0;
    bool is_decimal = span_to_int(span_of(atom->residue_number), &number);
    return json_pack(
        "{s:o, s:o, s:o, s:o*, s:o, s:o*, s:o*, s:o, s:o*, s:b, s:b}", "name",
        json_text(atom->residue_name), "number",
        is_decimal ? json_integer(number) : json_text(atom->residue_number), "chain",
        json_text(atom->chain), "insertion", atom->insertion[0] ? json_text(atom->insertion) : NULL,
        "delta_barrier_kcal", json_kcal(barrier.mean), "standard_deviation_kcal",
        json_kcal_if_any(barrier.deviation), "error_kcal", json_kcal_if_any(barrier.standard_error),
        "delta_reaction_kcal", json_kcal(residue_effect(analysis, residue, EFFECT_REACTION).mean),
        "backbone_delta_barrier_kcal",
        json_kcal_if_any(residue_effect(analysis, residue, EFFECT_BACKBONE_BARRIER).mean),
        "self_consistent", residue_is_exact(analysis, residue) && !isnan(barrier.mean),
        "in_qm_region", analysis->residues[residue].in_qm);
}

static json_t *describe_fields(const ResidueAnalysis *analysis) {
    const System *system = task_system(analysis->task);
    json_t *fields = json_array();
    for (guint i = 0; i < analysis->bonds->len; i++) {
        BondChange bond = g_array_index(analysis->bonds, BondChange, i);
        json_t *means = json_array();
        json_t *deviations = analysis->n_conformers > 1 ? json_array() : NULL;
        for (int state = 0; state < N_STATES; state++) {
            Spread field = bond_field(analysis, (int)i, (ReactionState)state);
            json_array_append_new(means, json_rounded(field.mean * MV_PER_CM_PER_AU, 1));
            if (deviations)
                json_array_append_new(deviations,
                                      json_rounded(field.deviation * MV_PER_CM_PER_AU, 1));
        }
        json_array_append_new(
            fields,
            json_pack("{s:s, s:o, s:s, s:o, s:o*}", "bond",
                      pair_label(system, (const int[]){bond.a, bond.b}).text, "atoms",
                      json_text_printf("%s to %s", atom_label(system->structure, bond.a).text,
                                       atom_label(system->structure, bond.b).text),
                      "change", bond.formed ? "forms" : "breaks", "field_mv_per_cm", means,
                      "standard_deviation_mv_per_cm", deviations));
    }
    return fields;
}

/* Names the leading amino acids and ligands whose effect has that sign. */
static void name_leaders(const ResidueAnalysis *analysis, const int *order, int sign,
                         const char *lead, GString *verdict) {
    for (int i = 0, n_named = 0; i < analysis->n_residues && n_named < N_NAMED; i++) {
        Spread effect = residue_effect(analysis, order[i], EFFECT_BARRIER);
        if (analysis->residues[order[i]].is_water || !(sign * effect.mean > LEAST_NAMED))
            continue;
        g_string_append_printf(verdict, "%s%s (%+.1f", n_named++ ? ", " : lead,
                               residue_label(residue_first_atom(analysis, order[i])).text,
                               effect.mean * KCAL_PER_HARTREE);
        if (analysis->n_conformers > 1)
            g_string_append_printf(verdict, " ± %.1f", effect.standard_error * KCAL_PER_HARTREE);
        g_string_append_c(verdict, ')');
    }
    if (g_str_has_suffix(verdict->str, ")"))
        g_string_append(verdict, " kcal/mol. ");
}

static GString *verdict_of(const ResidueAnalysis *analysis, const int *order, bool verified) {
    GString *verdict =
        g_string_new(verified ? "" : "Not verified, for the barrier itself is not. ");
    gsize before = verdict->len;
    name_leaders(analysis, order, 1, "The barrier rises most without the charges of ", verdict);
    name_leaders(analysis, order, -1, "The barrier falls most without those of ", verdict);
    if (verdict->len == before)
        g_string_append_printf(
            verdict, "No side chain outside the QM region moves the barrier by %.1f kcal/mol. ",
            LEAST_NAMED * KCAL_PER_HARTREE);
    g_string_append_printf(
        verdict, "That is at %s, %s, and with nothing relaxing, so a mutant will differ.",
        analysis->task->calculator->model->name,
        analysis->n_conformers > 1 ? "as the mean and standard error over conformers"
                                   : "in one conformer");
    return verdict;
}

static void describe_methods(const ResidueAnalysis *analysis, json_t *summary) {
    const Model *model = analysis->task->calculator->model;
    Methods methods = methods_begin(model);
    int n_recomputed = 0;
    for (int r = 0; r < analysis->n_residues; r++)
        n_recomputed += analysis->residues[r].recomputed;
    g_string_append_printf(methods.text,
                           " The contribution of a residue is the change of the barrier when the "
                           "charges of its side chain "
                           "(or all of them, if it is no amino acid) are set to zero, at the fixed "
                           "geometries of the reactant "
                           "and the transition state in %d conformer%s. It includes the residue's "
                           "Coulomb energy with the other MM atoms.",
                           analysis->n_conformers, plural_ending(analysis->n_conformers));
    if (model->charges)
        g_string_append_printf(
            methods.text,
            " All were estimated to first order from the QM region's atomic charges, "
            "and %d were recomputed self-consistently.",
            n_recomputed);
    g_string_append(methods.text,
                    " The electric field is that of the MM charges at the middle of a bond.");
    methods_end(&methods, summary);
}

static void print_leaders(const ResidueAnalysis *analysis, const int *order, GString *text) {
    g_string_append(
        text,
        "\nWithout the charges of   the barrier and the reaction energy change by (kcal/mol)\n");
    for (int i = 0; i < MIN(analysis->n_residues, N_PRINTED); i++)
        if (!isnan(residue_effect(analysis, order[i], EFFECT_BARRIER).mean))
            g_string_append_printf(
                text, "%-24s %+7.2f %+7.2f\n",
                residue_label(residue_first_atom(analysis, order[i])).text,
                residue_effect(analysis, order[i], EFFECT_BARRIER).mean * KCAL_PER_HARTREE,
                residue_effect(analysis, order[i], EFFECT_REACTION).mean * KCAL_PER_HARTREE);
}

bool report_residues(const ResidueAnalysis *analysis, const Frames *states, bool verified,
                     json_t *summary, GString *text, Error *error) {
    g_autofree int *order = residues_ranked(analysis);
    g_autoptr(GString) verdict = verdict_of(analysis, order, verified);
    const char *status = verified ? "success" : "partial";
    json_t *residues = json_array();
    double water = 0;
    for (int i = 0; i < analysis->n_residues; i++) {
        const ResidueInfo *residue = &analysis->residues[order[i]];
        if (is_listed(residue))
            json_array_append_new(residues, describe_residue(analysis, order[i]));
        if (residue->is_water && !residue->in_qm)
            water += residue_effect(analysis, order[i], EFFECT_DIRECT).mean;
    }
    json_object_update_new(summary,
                           json_pack("{s:s, s:o, s:s*, s:i, s:o, s:o, s:[o], s:o}", "status",
                                     status, "verdict", json_text(verdict->str), "hint",
                                     verified ? NULL : UNVERIFIED_SOURCE_HINT, "n_conformers",
                                     analysis->n_conformers, "water_direct_kcal", json_kcal(water),
                                     "electric_field", describe_fields(analysis), "checks",
                                     json_source_check(verified), "residues", residues));
    describe_methods(analysis, summary);
    report_model(analysis->task->calculator, summary);
    g_string_append_printf(text, "Verdict: %s\n", verdict->str);
    gsize table = text->len;
    print_leaders(analysis, order, text);
    log_line(analysis->task->log, LOG_MILESTONE, "%s\nResult: %s. %s", text->str + table, status,
             verdict->str);
    return residues_write_files(analysis, states, order, summary, error);
}
