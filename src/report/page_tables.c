/* The tables of the report of `mlmm all`, and its level diagram. */
#include "report/page.h"

#include "chem/element.h"
#include "report/document.h"
#include "report/plot/axis.h"
#include "report/plot/page.h"
#include "report/viewer/active_site.h"
#include "workflow/bond_changes.h"

#define ROW(page, is_head, ...) document_row(page, is_head, (const char *[]){__VA_ARGS__, NULL})

/* By their keys in a step's entry, and the names of their diagrams. */
static const struct {
    const char *key, *diagram, *title;
} levels[] = {
    {"", "energy_diagram_MEP", "Along the path"},
    {"mlip", "energy_diagram_MLIP_all", "Energy"},
    {"gibbs_mlip", "energy_diagram_G_MLIP_all", "Free energy"},
    {"dft", "energy_diagram_DFT_all", "DFT energy"},
    {"gibbs_dft_mlip", "energy_diagram_G_DFT_plus_MLIP_all", "DFT free energy"},
    {"refined", "energy_diagram_REFINED_all", "Refined energy"},
    {"gibbs_refined", "energy_diagram_G_REFINED_all", "Refined free energy"},
};

/* Empty if there is no such number. */
static Numeral figure(const json_t *object, const char *key) {
    return json_is_number(json_object_get(object, key))
               ? numeral(json_get_number(object, key), 0.01)
               : (Numeral){""};
}

static void add_average(GString *page, const char *name, const json_t *ensemble, const char *key,
                        const char *error_key) {
    Numeral error = figure(ensemble, error_key);
    g_autofree char *text =
        g_strconcat(figure(ensemble, key).text, error.text[0] ? " ± " : "", error.text, NULL);
    ROW(page, false, name, text, "", "");
}

void page_add_conformers(GString *page, const json_t *summary) {
    const json_t *ensemble = json_object_get(summary, "ensemble");
    const json_t *conformers = json_object_get(ensemble, "conformers");
    if (!ensemble)
        return;
    ROW(page, true, "Conformer", "Barrier (kcal/mol)", "Reaction (kcal/mol)", "");
    for (size_t i = 0; i < json_array_size(conformers); i++) {
        const json_t *each = json_array_get(conformers, i);
        const char *problem = json_get_string(each, "problem");
        g_autoptr(GString) name = g_string_new(numeral(json_get_number(each, "number"), 1).text);
        g_autofree char *remark = problem ? g_strconcat("✗ failed: ", problem, NULL) : g_strdup("");
        if (json_object_get(each, "frame"))
            g_string_append_printf(name, " (frame %.0f)", json_get_number(each, "frame"));
        ROW(page, false, name->str, problem ? "" : figure(each, "barrier_kcal").text,
            problem ? "" : figure(each, "delta_kcal").text, remark);
    }
    g_autofree char *average =
        g_strdup_printf("Exponential average at %g K", json_get_number(ensemble, "temperature_k"));
    add_average(page, "Mean and standard error", ensemble, "mean_kcal", "standard_error_kcal");
    add_average(page, average, ensemble, "exponential_average_kcal",
                "exponential_average_error_kcal");
    document_end_table(page);
    document_add(page, "p", "The rest of this page is about the first conformer.");
}

static void add_barrier(GString *page, const json_t *step, const char *title, const json_t *level,
                        bool both_ways) {
    ROW(page, false, json_get_string(step, "tag"), title, figure(level, "barrier_kcal").text,
        figure(level, both_ways ? "reverse_barrier_kcal" : "delta_kcal").text,
        both_ways ? figure(level, "delta_kcal").text : NULL);
}

static void add_barriers(GString *page, const json_t *summary) {
    const json_t *segments = json_object_get(summary, "segments");
    const json_t *steps = json_object_get(summary, "post_segments");
    bool both_ways = !g_strcmp0(json_get_string(summary, "pipeline_mode"), "tsopt-only");
    ROW(page, true, "Step", "", "Barrier (kcal/mol)",
        both_ways ? "Reverse barrier (kcal/mol)" : "Reaction (kcal/mol)",
        both_ways ? "Reaction (kcal/mol)" : NULL);
    for (size_t i = 0; i < json_array_size(segments); i++) {
        const json_t *segment = json_array_get(segments, i);
        if (!g_strcmp0(json_get_string(segment, "kind"), "seg"))
            add_barrier(page, segment,
                        json_is_true(json_object_get(segment, "converged"))
                            ? levels[0].title
                            : "Along the path, not converged",
                        segment, false);
    }
    for (size_t i = 0; i < json_array_size(steps); i++)
        for (size_t k = 1; k < G_N_ELEMENTS(levels); k++) {
            const json_t *level = json_object_get(json_array_get(steps, i), levels[k].key);
            if (json_object_get(level, "barrier_kcal"))
                add_barrier(page, json_array_get(steps, i), levels[k].title, level, both_ways);
        }
    document_end_table(page);
}

static void add_activation(GString *page, const json_t *steps) {
    int n_rows = 0;
    for (size_t i = 0; i < json_array_size(steps); i++)
        for (size_t k = 1; k < G_N_ELEMENTS(levels); k++) {
            const json_t *level = json_object_get(json_array_get(steps, i), levels[k].key);
            if (!json_object_get(level, "activation_enthalpy_kcal"))
                continue;
            if (!n_rows++)
                ROW(page, true, "Step", "", "ΔH‡ (kcal/mol)", "ΔS‡ (cal/mol/K)");
            ROW(page, false, json_get_string(json_array_get(steps, i), "tag"), levels[k].title,
                figure(level, "activation_enthalpy_kcal").text,
                figure(level, "activation_entropy_cal_per_mol_k").text);
        }
    document_end_table(page);
}

static json_t *describe_levels(const json_t *diagrams) {
    json_t *series = json_array();
    for (size_t i = 0; i < json_array_size(diagrams); i++)
        for (size_t k = 0; k < G_N_ELEMENTS(levels); k++) {
            const json_t *diagram = json_array_get(diagrams, i);
            if (!g_strcmp0(json_get_string(diagram, "name"), levels[k].diagram))
                json_array_append_new(
                    series, json_pack("{s:s, s:O, s:O, s:O}", "name", levels[k].title, "labels",
                                      json_object_get(diagram, "labels"), "values",
                                      json_object_get(diagram, "energies_kcal"), "converged",
                                      json_object_get(diagram, "converged")));
        }
    return json_pack("{s:o}", "series", series);
}

void page_add_energies(GString *page, const json_t *summary) {
    const json_t *diagrams = json_object_get(summary, "energy_diagrams");
    if (!json_array_size(diagrams))
        return;
    document_add(page, "h2", "Energies");
    add_barriers(page, summary);
    add_activation(page, json_object_get(summary, "post_segments"));
    page_add_figure(page, "levels", describe_levels(diagrams));
}

void page_add_regions(GString *page, const json_t *summary) {
    json_auto_t *trials = json_copy(json_object_get(summary, "region_convergence"));
    if (!trials)
        return;
    json_array_extend(trials, json_object_get(summary, "failed_regions"));
    document_add(page, "h2", "Larger QM regions");
    g_autofree char *level = g_strdup_printf(
        "These are potential energies of one conformer, at %s.", json_get_string(summary, "level"));
    document_add(page, "p", level);
    ROW(page, true, "Region", "Size (atoms)", "Barrier (kcal/mol)", "Reaction (kcal/mol)", "");
    for (size_t i = 0; i < json_array_size(trials); i++) {
        const json_t *trial = json_array_get(trials, i);
        const char *added = json_get_string(trial, "added");
        const char *problem = json_get_string(trial, "problem");
        g_autofree char *name = added ? g_strconcat("+ ", added, NULL) : g_strdup("As given");
        g_autofree char *remark = problem ? g_strconcat("✗ failed: ", problem, NULL) : g_strdup("");
        ROW(page, false, name, numeral(json_get_number(trial, "n_atoms"), 1).text,
            figure(trial, "barrier_kcal").text, figure(trial, "delta_kcal").text, remark);
    }
    document_end_table(page);
}

typedef struct {
    GString *page;
    const System *system;
    double *x[N_STATES];
    GHashTable *listed; /* the rows' names */
} Distances;

static void add_distance(const Distances *table, Edge pair, const char *kind) {
    char *name = g_strconcat(site_atom_name(table->system, pair.a).text, " – ",
                             site_atom_name(table->system, pair.b).text, NULL);
    Numeral lengths[N_STATES];
    for (int state = 0; state < N_STATES; state++)
        lengths[state] =
            numeral(atom_distance(table->x[state], pair.a, pair.b) * ANGSTROM_PER_BOHR, 0.01);
    if (g_hash_table_add(table->listed, name))
        ROW(table->page, false, name, kind, lengths[0].text, lengths[1].text, lengths[2].text);
}

static void add_contacts(const Distances *table, int state) {
    const int *numbers = table->system->numbers;
    g_autoptr(GArray) contacts =
        site_contacts(table->system, table->system->in_qm, table->x[state]);
    for (guint i = 0; i < contacts->len; i++) {
        Edge pair = g_array_index(contacts, Edge, i);
        bool has_metal = element_is_metal(numbers[pair.a]) || element_is_metal(numbers[pair.b]);
        add_distance(table, pair, has_metal ? "metal" : "H bond");
    }
}

static void add_step_distances(GString *page, const Task *task, const ReactionStep *step) {
    g_autoptr(GArray) changes = task_bond_changes_along(task, step->states);
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Distances table = {page, task_system(task), .listed = listed};
    for (int state = 0; state < N_STATES; state++)
        table.x[state] = frames_geometry(step->states, state);
    ROW(page, true, step->tag, "", "R (Å)", step->irc ? "TS (Å)" : "Top (Å)", "P (Å)");
    for (guint i = 0; i < changes->len; i++) {
        const BondChange *bond = &g_array_index(changes, BondChange, i);
        add_distance(&table, (Edge){bond->a, bond->b}, bond->formed ? "forms" : "breaks");
    }
    for (int state = 0; state < N_STATES; state++)
        add_contacts(&table, state);
    document_end_table(page);
    for (int state = 0; state < N_STATES; state++)
        g_free(table.x[state]);
}

void page_add_distances(GString *page, const Pipeline *pipeline) {
    int n_tables = 0;
    for (guint i = 0; i < pipeline->result->steps->len; i++)
        for (const ReactionStep *step = pipeline->result->steps->pdata[i]; step && step->states;
             step = step->refined) {
            if (!n_tables++)
                document_add(page, "h2", "Reacting bonds and contacts");
            add_step_distances(page, &pipeline->task, step);
        }
}

void page_add_timings(GString *page, const json_t *summary) {
    const json_t *timings = json_object_get(summary, "timings");
    double seconds = 0;
    double gradients = 0;
    if (!json_array_size(timings))
        return;
    document_add(page, "h2", "Timings");
    ROW(page, true, "Stage", "Time (s)", "Gradients (high level)");
    for (size_t i = 0; i < json_array_size(timings); i++) {
        const json_t *timing = json_array_get(timings, i);
        g_autofree char *stage =
            g_strconcat(json_get_string(timing, "stage"),
                        json_object_get(timing, "restored") ? " (an earlier run)" : "", NULL);
        seconds += json_get_number(timing, "seconds");
        gradients += json_get_number(timing, "gradients");
        ROW(page, false, stage, numeral(json_get_number(timing, "seconds"), 0.1).text,
            numeral(json_get_number(timing, "gradients"), 1).text);
    }
    ROW(page, false, "Sum (stages may overlap)", numeral(seconds, 0.1).text,
        numeral(gradients, 1).text);
    document_end_table(page);
}
