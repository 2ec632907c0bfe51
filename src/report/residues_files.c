/* The table, the figure, the coloured structure and the page of `mlmm residues`. */
#include "report/residues.h"

#include "io/structure_file.h"
#include "report/csv.h"
#include "report/document.h"
#include "report/plot/page.h"
#include "report/plot/plot.h"
#include "report/viewer/viewer.h"
#include "workflow/bond_changes.h"

enum { MOST_BARS = 20, MOST_ROWS = 30 };
#define LARGEST_B_FACTOR 99.0 /* that its columns hold with a sign */

static void add_row(const ResidueAnalysis *analysis, int residue, GString *csv) {
    const Atom *atom = residue_first_atom(analysis, residue);
    Spread barrier = residue_effect(analysis, residue, EFFECT_BARRIER);
    const char *texts[] = {atom->residue_name,
                           atom->chain,
                           atom->residue_number,
                           atom->insertion,
                           analysis->residues[residue].in_qm ? "true" : "false",
                           residue_is_exact(analysis, residue) && !isnan(barrier.mean) ? "true"
                                                                                       : "false"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        csv_text(csv, texts[i]);
    for (int effect = 0; effect < N_EFFECTS + (int)analysis->bonds->len; effect++) {
        double unit = effect < N_EFFECTS ? KCAL_PER_HARTREE : MV_PER_CM_PER_AU;
        csv_number(csv, residue_effect(analysis, residue, effect).mean * unit);
        if (effect <= EFFECT_REACTION)
            csv_number(csv, residue_effect(analysis, residue, effect).deviation * unit);
    }
    csv_end_row(csv);
}

static bool write_table(const ResidueAnalysis *analysis, const int *order, Error *error) {
    g_autoptr(GString) csv =
        g_string_new("name,chain,number,insertion,in_qm_region,self_consistent,delta_barrier_kcal,"
                     "barrier_deviation_kcal,"
                     "delta_reaction_kcal,reaction_deviation_kcal,first_order_kcal,direct_kcal,"
                     "backbone_delta_barrier_kcal,backbone_delta_reaction_kcal,");
    for (guint i = 0; i < analysis->bonds->len; i++) {
        BondChange bond = g_array_index(analysis->bonds, BondChange, i);
        g_string_append_printf(csv, "field_%d_%d_mv_per_cm,", bond.a + 1, bond.b + 1);
    }
    csv_end_row(csv);
    for (int i = 0; i < analysis->n_residues; i++)
        add_row(analysis, order[i], csv);
    return task_write_text(analysis->task, "residues.csv", csv, error);
}

static bool write_structure(const ResidueAnalysis *analysis, const Frames *states, Error *error) {
    const System *system = task_system(analysis->task);
    g_autofree double *ts = frames_geometry(states, STATE_TS);
    g_autofree double *x = embedding_charges_settle(system->topology, ts);
    Structure coloured = system_at(system, x);
    g_autofree Atom *atoms = coloured.atoms =
        g_memdup2(coloured.atoms, (size_t)coloured.n_atoms * sizeof(Atom));
    const char *name = coloured.from_cif ? "residues.cif" : "residues.pdb";
    g_autofree char *path = task_path(analysis->task, name);
    for (int atom = 0; atom < coloured.n_atoms; atom++) {
        int part = analysis->part[atom];
        double kcal =
            residue_effect(analysis, part / 2, part % 2 ? EFFECT_BACKBONE_BARRIER : EFFECT_BARRIER)
                .mean *
            KCAL_PER_HARTREE;
        atoms[atom].b_factor = isnan(kcal) ? 0 : CLAMP(kcal, -LARGEST_B_FACTOR, LARGEST_B_FACTOR);
        atoms[atom].occupancy = !system->in_qm[atom];
    }
    coloured.box = (PeriodicBox){0};
    task_list_file(analysis->task, name);
    return structure_write(path, &coloured, error);
}

/* Sets the summary's `image`, if there is a bar to draw. */
static bool draw(const ResidueAnalysis *analysis, const int *order, json_t *summary, Error *error) {
    double values[MOST_BARS];
    double errors[MOST_BARS];
    bool faint[MOST_BARS];
    AtomLabel names[MOST_BARS];
    const char *labels[MOST_BARS];
    Bars bars = {0,     values, errors,
                 faint, labels, "Change of the barrier without its charges (kcal/mol)"};
    for (int i = 0; i < analysis->n_residues && bars.n_bars < MOST_BARS; i++) {
        Spread effect = residue_effect(analysis, order[i], EFFECT_BARRIER);
        int bar = bars.n_bars;
        if (isnan(effect.mean) || (analysis->residues[order[i]].is_water && i >= MOST_BARS / 2))
            continue;
        values[bar] = effect.mean * KCAL_PER_HARTREE;
        errors[bar] = effect.deviation * KCAL_PER_HARTREE;
        faint[bar] = !residue_is_exact(analysis, order[i]);
        names[bar] = residue_label(residue_first_atom(analysis, order[i]));
        labels[bar] = names[bar].text;
        bars.n_bars++;
    }
    if (!bars.n_bars)
        return true;
    g_autofree char *path = task_path(analysis->task, "residues.png");
    task_list_file(analysis->task, "residues.png");
    json_object_set_new(summary, "image", json_text(path));
    return plot_bars(&bars, path, error);
}

static char *spread_text(Spread spread, double unit, int decimals) {
    if (isnan(spread.mean))
        return g_strdup("");
    return isnan(spread.deviation) ? g_strdup_printf("%+.*f", decimals, spread.mean * unit)
                                   : g_strdup_printf("%+.*f ± %.*f", decimals, spread.mean * unit,
                                                     decimals, spread.deviation * unit);
}

static void add_residue(const ResidueAnalysis *analysis, int residue, GString *page) {
    g_autofree char *barrier =
        spread_text(residue_effect(analysis, residue, EFFECT_BARRIER), KCAL_PER_HARTREE, 2);
    g_autofree char *reaction =
        spread_text(residue_effect(analysis, residue, EFFECT_REACTION), KCAL_PER_HARTREE, 2);
    g_autofree char *backbone = spread_text(
        residue_effect(analysis, residue, EFFECT_BACKBONE_BARRIER), KCAL_PER_HARTREE, 2);
    const char *method = residue_is_exact(analysis, residue) ? "self-consistent" : "first order";
    document_row(page, false,
                 (const char *[]){residue_label(residue_first_atom(analysis, residue)).text,
                                  barrier, reaction, backbone,
                                  barrier[0] ? method : "in the QM region", NULL});
}

static void add_residues(const ResidueAnalysis *analysis, const int *order, GString *page) {
    document_add(page, "h2", "Residues");
    document_add(page, "p",
                 "These are the changes, in kcal/mol, when a side chain's or a backbone's charges "
                 "are set to zero. "
                 "A residue with a positive value lowers the barrier. Any ± is the standard "
                 "deviation over conformers, and "
                 "residues.csv has every residue.");
    document_row(page, true,
                 (const char *[]){"Residue", "Barrier", "Reaction", "Barrier, by its backbone",
                                  "Method", NULL});
    for (int i = 0; i < analysis->n_residues; i++)
        if (i < MOST_ROWS || analysis->residues[order[i]].in_qm)
            add_residue(analysis, order[i], page);
    document_end_table(page);
}

static const char *top_name(const json_t *summary) {
    return g_strcmp0(json_get_string(summary, "status"), "success") ? "Top" : "Transition state";
}

static void add_fields(const ResidueAnalysis *analysis, const json_t *summary, GString *page) {
    if (!analysis->bonds->len)
        return;
    document_add(page, "h2", "Electric field along the reacting bonds");
    document_row(page, true,
                 (const char *[]){"MV/cm, from", "Reactant", top_name(summary), "Product", NULL});
    for (guint i = 0; i < analysis->bonds->len; i++) {
        g_auto(GStrv) cells = g_new0(char *, N_STATES + 2);
        cells[0] = g_strdup(json_get_string(
            json_array_get(json_object_get(summary, "electric_field"), i), "atoms"));
        for (int state = 0; state < N_STATES; state++)
            cells[state + 1] = spread_text(bond_field(analysis, (int)i, (ReactionState)state),
                                           MV_PER_CM_PER_AU, 0);
        document_row(page, false, (const char *const *)cells);
    }
    document_end_table(page);
}

static void add_structure(const ResidueAnalysis *analysis, const Frames *states,
                          const json_t *summary, GString *page) {
    const Task *task = analysis->task;
    const char *marks[N_STATES] = {"Reactant", top_name(summary), "Product"};
    int n_atoms = task_system(task)->structure->n_atoms;
    g_autofree double *effects = g_new(double, n_atoms);
    for (int atom = 0; atom < n_atoms; atom++)
        effects[atom] = NAN;
    for (int i = 0; i < analysis->n_residues; i++)
        effects[analysis->residues[i].start] =
            residue_effect(analysis, i, EFFECT_BARRIER).mean * KCAL_PER_HARTREE;
    g_autoptr(GPtrArray) scenes = scenes_new();
    Scene *scene =
        scenes_add(scenes, g_strdup("The first conformer"),
                   frames_new(task_potential(task), states->base), g_array_ref(analysis->bonds));
    for (int state = 0; state < N_STATES; state++) {
        g_autofree double *x = frames_geometry(states, state);
        frames_add(scene->frames, x, NAN);
        scene_mark(scene, state, marks[state], state == STATE_TS);
    }
    viewer_add(page, task, scenes, effects);
}

static bool write_page(const ResidueAnalysis *analysis, const Frames *states, const int *order,
                       const json_t *summary, Error *error) {
    const char *image = json_get_string(summary, "image");
    g_autoptr(GString) page = document_new("What the residues contribute", error);
    if (!page)
        return false;
    document_verdict(page, summary);
    add_structure(analysis, states, summary, page);
    if (image && !document_image(page, image,
                                 "The leading residues. Whiskers are standard deviations over "
                                 "conformers, and a pale bar is of first order.",
                                 error))
        return false;
    add_residues(analysis, order, page);
    add_fields(analysis, summary, page);
    document_checks(page, summary, analysis->task->log->warnings);
    document_methods(page, summary);
    return page_add_scripts(page, "pages/common " VIEWER_SCRIPTS, error) &&
           task_write_text(analysis->task, "report.html", page, error);
}

bool residues_write_files(const ResidueAnalysis *analysis, const Frames *states, const int *order,
                          json_t *summary, Error *error) {
    return write_table(analysis, order, error) && write_structure(analysis, states, error) &&
           draw(analysis, order, summary, error) &&
           write_page(analysis, states, order, summary, error);
}
