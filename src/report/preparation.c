#include "report/preparation.h"

#include "chem/element.h"
#include "chem/selection.h"

enum { MOST_LISTED = 300 };

void report_layers(const LayerCounts *layers, json_t *summary) {
    json_object_update_new(
        summary, json_pack("{s:i, s:{s:i, s:i, s:i}}", "n_atoms", layers->n_atoms, "layers", "ml",
                           layers->counts[LAYER_ML], "movable", layers->counts[LAYER_MOVABLE],
                           "frozen", layers->counts[LAYER_FROZEN]));
}

static void report_charge(const PocketCharge *charge, json_t *summary) {
    json_t *ions = json_array();
    json_t *ligands = json_object();
    for (guint i = 0; i < charge->by_ion->len; i++) {
        const NamedCharge *ion = &g_array_index(charge->by_ion, NamedCharge, i);
        json_array_append_new(ions, json_pack("[o, f]", json_text(ion->name.text), ion->charge));
    }
    for (guint i = 0; i < charge->by_ligand->len; i++) {
        const NamedCharge *ligand = &g_array_index(charge->by_ligand, NamedCharge, i);
        json_set_by_text(ligands, ligand->name.text, json_real(ligand->charge));
    }
    json_object_update_new(summary, json_pack("{s:f, s:f, s:f, s:f, s:o, s:o}", "total_charge",
                                              charge->total, "protein_charge", charge->amino_acids,
                                              "ligand_total_charge", charge->ligands,
                                              "ion_total_charge", charge->ions, "ion_charges", ions,
                                              "unknown_residue_charges", ligands));
}

void report_extract(const ExtractOptions *options, const ExtractResult *result, json_t *summary) {
    json_t *names = json_object();
    for (guint i = 0; i < result->written->len; i++) {
        g_autofree char *name = g_path_get_basename(result->written->pdata[i]);
        json_set_by_text(names, name, json_text(name));
    }
    json_object_update_new(summary,
                           json_pack("{s:s, s:i, s:i, s:o, s:i}", "status", "ok", "n_atoms_raw",
                                     result->n_atoms_untrimmed, "n_atoms_extracted",
                                     result->n_atoms, "residues", json_text_array(result->residues),
                                     "n_link_hydrogens", result->n_caps));
    report_charge(&result->charge, summary);
    json_object_update_new(summary,
                           json_pack("{s:o, s:f, s:b, s:b, s:o, s:o, s:o, s:o}", "center",
                                     json_text(options->centre), "radius", options->radius,
                                     "exclude_backbone", options->without_backbone, "include_h2o",
                                     options->with_water, "ligand_charge_input",
                                     json_text(options->ligand_charge), "input_files",
                                     json_text_list((char *const *)options->inputs), "files", names,
                                     "output_files", json_text_array(result->written)));
}

void report_ligands(const TopologyResult *result, json_t *summary) {
    json_t *list = json_array();
    for (guint i = 0; result->ligands && i < result->ligands->len; i++) {
        const LigandResult *ligand = &g_array_index(result->ligands, LigandResult, i);
        json_t *entry =
            json_pack("{s:o, s:s, s:i, s:i, s:i}", "name", json_text(ligand->name), "formula",
                      ligand->formula, "charge", ligand->charge, "multiplicity",
                      ligand->multiplicity, "n_copies", ligand->n_copies);
        json_object_update_new(entry, json_pack("{s:s, s:s, s:o}", "bonds_from", ligand->bonds_from,
                                                "charge_from", ligand->charge_from, "links",
                                                json_text_array(ligand->links)));
        if (ligand->mol2)
            json_object_update_new(entry,
                                   json_pack("{s:o, s:o}", "template", json_path(ligand->mol2),
                                             "frcmod", json_path(ligand->frcmod)));
        json_array_append_new(list, entry);
    }
    json_object_set_new(summary, "ligands", list);
}

static json_t *states_json(const GArray *states) {
    json_t *list = json_array();
    for (guint i = 0; i < states->len; i++) {
        const StateResult *state = &g_array_index(states, StateResult, i);
        json_t *partners = json_array();
        for (size_t j = 0; j < G_N_ELEMENTS(state->partners); j++)
            if (state->partners[j][0])
                json_array_append_new(partners, json_text(state->partners[j]));
        json_array_append_new(list,
                              json_pack("{s:o, s:s, s:o, s:s, s:b, s:o}", "residue",
                                        json_text(state->residue.text), "state", state->state,
                                        "pka", json_finite(state->pka), "reason", state->reason,
                                        "near_site", state->near_site, "hydrogen_bonds", partners));
    }
    return list;
}

static json_t *metal_json(const MetalResult *metal) {
    json_t *ligands = json_array();
    for (guint i = 0; i < metal->ligands->len; i++) {
        const MetalLigand *ligand = &g_array_index(metal->ligands, MetalLigand, i);
        json_array_append_new(ligands,
                              json_pack("{s:o, s:o, s:o}", "residue",
                                        json_text(residue_label(&ligand->atom).text), "atom",
                                        json_text(ligand->atom.name), "distance_angstrom",
                                        json_rounded(ligand->distance, 2)));
    }
    return json_pack("{s:o, s:s, s:o, s:i, s:o}", "residue", json_text(metal->residue.text),
                     "element", element_symbol(metal->number), "oxidation_state",
                     json_finite(metal->oxidation_state), "site_charge", metal->site_charge,
                     "ligands", ligands);
}

void report_topology(const TopologyOptions *options, const TopologyResult *result,
                     json_t *summary) {
    json_t *metals = json_array();
    for (guint i = 0; i < result->metals->len; i++)
        json_array_append_new(metals, metal_json(&g_array_index(result->metals, MetalResult, i)));
    json_t *flips = json_array();
    for (guint i = 0; i < result->flips->len; i++)
        json_array_append_new(flips, json_text(g_array_index(result->flips, AtomLabel, i).text));
    json_object_set_new(summary, "metals", metals);
    json_object_set_new(summary, "flipped", flips);
    json_object_set_new(summary, "protonation", states_json(result->states));
    json_object_update_new(
        summary,
        json_pack("{s:s, s:s, s:i, s:i, s:i, s:f, s:o, s:o, s:o, s:b, s:o}", "status", "ok",
                  "ff_set", options->ff14sb ? "ff14SB" : "ff19SB", "n_atoms", result->n_atoms,
                  "n_residues", result->n_residues, "n_disulfides", result->n_disulfides,
                  "total_charge", result->total_charge, "parm7", json_path(result->parm7), "rst7",
                  json_path(result->rst7), "pdb", json_path(result->pdb), "input_matches",
                  result->input_matches, "output_files", json_text_array(result->written)));
}

static json_t *describe_clashes(const GArray *clashes) {
    json_t *list = json_array();
    for (guint i = 0; i < clashes->len; i++) {
        const Clash *clash = &g_array_index(clashes, Clash, i);
        json_array_append_new(list,
                              json_pack("{s:[i, i], s:o}", "atoms", clash->atoms.a + 1,
                                        clash->atoms.b + 1, "distance_angstrom",
                                        json_rounded(clash->distance * ANGSTROM_PER_BOHR, 2)));
    }
    return list;
}

/* Each with a selector that scans and restraints take. */
static json_t *describe_qm_atoms(const System *system) {
    json_t *list = json_array();
    for (int i = 0; i < MIN(system->region->n_real, MOST_LISTED); i++) {
        int index = system->region->real[i];
        const Atom *atom = &system->structure->atoms[index];
        json_array_append_new(
            list, atom->name[0]
                      ? json_text_printf("%d %s", index + 1, atom_selector(atom).text)
                      : json_text_printf("%d %s", index + 1, element_symbol(atom->number)));
    }
    return list;
}

static json_t *describe_cuts(const System *system, const CutReview *reviews) {
    json_t *cuts = json_array();
    for (int i = 0; i < system->region->n_links; i++) {
        const LinkAtom *link = &system->region->links[i];
        json_t *faults = json_array();
        for (int fault = 0; fault < N_CUT_FAULTS; fault++)
            if (reviews[i].faults[fault])
                json_array_append_new(faults, json_string(cut_fault_names[fault]));
        json_array_append_new(
            cuts,
            json_pack("{s:i, s:i, s:o, s:o}", "ml_atom", link->q1 + 1, "mm_atom", link->m1 + 1,
                      "bond",
                      json_text_printf("%s to %s", atom_label(system->structure, link->q1).text,
                                       atom_label(system->structure, link->m1).text),
                      "faults", faults));
    }
    return cuts;
}

static json_t *describe_cost(const CostEstimate *cost) {
    json_t *entry = json_pack("{s:i, s:f}", "hessian_gradients", cost->hessian_gradients,
                              "hessian_megabytes", cost->hessian_megabytes);
    if (cost->is_timed)
        json_object_update_new(
            entry, json_pack("{s:f, s:f, s:f, s:f}", "gradient_seconds", cost->gradient_seconds,
                             "minimisation_seconds", cost->minimisation_seconds, "hessian_seconds",
                             cost->hessian_seconds, "barrier_seconds", cost->barrier_seconds));
    if (cost->refinement_gradients)
        json_object_update_new(entry, json_pack("{s:f, s:i, s:f}", "upper_gradient_seconds",
                                                cost->upper_gradient_seconds,
                                                "refinement_gradients", cost->refinement_gradients,
                                                "refinement_seconds", cost->refinement_seconds));
    return entry;
}

static void report_region(const CheckResult *result, json_t *summary) {
    const System *system = result->system;
    json_object_update_new(summary, json_pack("{s:o, s:o}", "ml_atoms", describe_qm_atoms(system),
                                              "cut_bonds", describe_cuts(system, result->cuts)));
    if (system->topology)
        json_object_set_new(summary, "topology_charge",
                            json_rounded(system_topology_charge(system), 3));
    if (result->has_electrons)
        json_object_update_new(summary, json_pack("{s:i, s:i, s:I, s:b}", "charge", system->charge,
                                                  "spin", system->multiplicity, "n_electrons",
                                                  (json_int_t)system_n_electrons(system),
                                                  "parity_fits", result->parity_fits));
    json_object_set_new(summary, "cost", describe_cost(&result->cost));
    if (result->level)
        json_object_set_new(summary, "level", json_text(result->level));
    if (!isnan(result->gap))
        json_object_set_new(summary, "homo_lumo_gap_ev", json_finite(result->gap * EV_PER_HARTREE));
}

void report_check(const CheckResult *result, json_t *summary) {
    json_object_set_new(summary, "status", json_string(result->doubtful ? "doubtful" : "ok"));
    if (result->system->topology)
        json_object_set_new(summary, "atom_order_matches", json_boolean(result->readable));
    if (result->layers.n_atoms)
        report_layers(&result->layers, summary);
    if (result->system->structure)
        json_object_set_new(summary, "n_residues_without_hydrogens",
                            json_integer(result->n_residues_without_hydrogens));
    if (result->clashes)
        json_object_set_new(summary, "clashes", describe_clashes(result->clashes));
    if (result->system->structure && result->cuts)
        report_region(result, summary);
    json_object_set_new(summary, "faults", json_text_array(result->faults));
}

void report_altlocs(const AltlocResult *result, json_t *summary) {
    json_object_update_new(summary,
                           json_pack("{s:s, s:i, s:i, s:i, s:o}", "status", "ok", "n_files",
                                     result->n_files, "n_altloc_residues", result->n_residues,
                                     "n_atoms_removed", result->n_atoms_removed, "output_files",
                                     json_text_array(result->written)));
}

void report_elements(const ElementOptions *options, const ElementResult *result, json_t *summary) {
    json_t *counts = json_object();
    for (int number = 1; number <= ELEMENT_LAST; number++)
        if (result->counts[number])
            json_object_set_new(counts, element_symbol(number),
                                json_integer(result->counts[number]));
    json_object_update_new(summary,
                           json_pack("{s:s, s:i, s:i, s:i, s:o, s:o}", "status", "ok", "n_atoms",
                                     result->n_atoms, "n_assigned", result->n_assigned,
                                     "n_unassigned", result->n_unassigned, "elements", counts,
                                     "output_pdb", json_path(options->output)));
}

void report_export(const char *program, const ExportOptions *options, const ExportResult *result,
                   json_t *summary) {
    report_layers(&result->layers, summary);
    json_object_update_new(summary, json_pack("{s:s, s:s, s:i, s:i, s:i, s:i, s:o}", "status", "ok",
                                              "mode", program, "charge", result->charge, "spin",
                                              result->multiplicity, "total_charge",
                                              result->total_charge, "n_link_atoms", result->n_links,
                                              "output_file", json_path(options->output)));
    json_object_set_new(summary, "embedding",
                        json_string(options->electrostatic ? "electrostatic" : "mechanical"));
    if (result->force_field)
        json_object_set_new(summary, "orcaff", json_path(result->force_field));
}

void report_import(const char *program, const ImportResult *result, json_t *summary) {
    report_layers(&result->layers, summary);
    json_object_update_new(summary,
                           json_pack("{s:s, s:s, s:i, s:i, s:o}", "status", "ok", "mode", program,
                                     "charge", result->charge, "spin", result->multiplicity,
                                     "output_files", json_text_array(result->written)));
}
