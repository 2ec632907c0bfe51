#include "server/runs/advice.h"

#include "base/text.h"
#include "server/runs/tool_words.h"

#include <string.h>

#define CARRY_ON "final_geometry.xyz in out_dir as input_pdb, and its .pdb as ref_pdb"
#define SEE_GRID                                                                                   \
    "Look at surface.csv in out_dir. Give the geometry under grid/ that is nearest the pass to "   \
    "find_transition_state."
#define SHOW_REPORT "Report it with the level and the warnings, and show the user report.html. "

enum { LONGEST_QUOTE = 700, MOST_CHOICES = 8 };

/* For a run that ended well. The first row applies whose tool it is, and whose `field` of the
 * summary, or else of the envelope, fits the pattern `value` as JSON text. A summary's own verdict
 * wins. */
typedef struct {
    const char *tool, *field, *value;
    const char *verdict, *next_step;
} Advice;

static const Advice table[] = {
    {"inspect_structure", "has_hydrogens", "false", "The structure has no hydrogens yet.",
     "Find the reacting atoms among the ligands and contacts (near lists any atom's). Then call "
     "prepare_amber_topology with add_h, and with chains and drop if there are spare copies or "
     "additives."},
    {"inspect_structure", .verdict = "The structure has hydrogens.",
     "If it has no Amber topology, call prepare_amber_topology. Otherwise call make_droplet with "
     "model, or define_layer if it is solvated."},
    {"fix_altloc", .verdict = "Each residue has one conformer.",
     "Give the output to prepare_amber_topology."},
    {"add_element_info", .verdict = "The elements are written.",
     "stdout_tail lists any atoms whose element could not be told; correct those by hand."},
    {"prepare_amber_topology", "argv", "*\"--keep\"*",
     "The topology of the free molecules is built.",
     "Give summary.pdb and summary.parm7 to make_droplet, with alone, the water_model of the "
     "enzyme's droplet, and a model of all the names in summary.ligands."},
    {"prepare_amber_topology", .verdict = "The topology is built.",
     "If a state in summary.protonation or a charge in summary.ligands or summary.metals does not "
     "fit the mechanism, call again with states or ligand_charge. Then give summary.pdb and "
     "summary.parm7 to make_droplet, with a model such as \"LIG, auto ASP A:124 atoms OD2\": the "
     "substrate, and auto for each other atom that reacts."},
    {"make_droplet", "qm_charge", "null", "The droplet is built, but the QM charge is not known.",
     "Call again with a model of whole side chains and molecules, or count the charge yourself "
     "and give it to check_model."},
    {"make_droplet", "argv", "*\"--alone\"*",
     "The reactants are in water, with their layers marked.",
     "Call compute_free_energy_profile with summary.output_pdb as input_pdb, summary.parm7, "
     "summary.qm_charge as charge, scan_lists and wait_seconds."},
    {"make_droplet", .verdict = "The droplet is built, and its layers are marked.",
     "Call run_full_pipeline with summary.output_pdb as reactant_complex_pdb, summary.parm7, "
     "summary.qm_charge as charge, scan_lists, do_tsopt and wait_seconds. check_model tells its "
     "cost first."},
    {"extract_pocket", .verdict = "The pocket is written.",
     "Give it to define_layer as model_pdb, and summary.total_charge to calculations as charge."},
    {"define_layer", .verdict = "The layers are written.",
     "Give the output to check_model, with parm7 and charge."},
    {"check_model", "status", "\"doubtful\"", "The model can be run, but is in doubt.",
     "Remove the cause of each warning, or tell the user why it does no harm, before a long run."},
    {"check_model", .verdict = "No fault was found.",
     "Call run_full_pipeline with the same model, scan_lists, do_tsopt and wait_seconds."},
    {"export_oniom_input", .verdict = "The input file is written.",
     "Tell the user of any term that it cannot carry."},
    {"import_oniom_input", .verdict = "The structure and its layers are written.",
     "Give the XYZ file to a calculation as input_pdb, the layered one as ref_pdb, and a parm7."},
    {"run_single_point_oniom", .verdict = "The energy and the forces are computed.",
     "Compare the energy only with those of the same summary.model_hash."},
    {"run_single_point_dft", .verdict = "The DFT energy has converged.",
     "For a barrier, subtract summary.energy_hartree of the reactant, computed in the same way."},
    {"optimize_geometry", .verdict = "The minimisation has converged.",
     "To go on, give " CARRY_ON "."},
    {"find_transition_state", "n_imaginary_modes", "1",
     "The transition state has converged, and has one imaginary frequency.",
     "To see which minima it joins, give run_irc " CARRY_ON "."},
    {"find_transition_state", .verdict = "The search has converged, but is not verified.",
     "Give compute_frequencies " CARRY_ON "."},
    {"run_irc", .verdict = "The IRC is computed; its ends are not yet minima.",
     "Minimise forward_last.xyz and backward_last.xyz in out_dir with optimize_geometry before "
     "you quote a barrier, and tell the reactant by its bonds."},
    {"compute_frequencies", "n_imaginary", "0", "There is no imaginary frequency, as at a minimum.",
     "Compare summary.thermochemistry only between runs with the same layers."},
    {"compute_frequencies", "n_imaginary", "1",
     "There is one imaginary frequency, as at a transition state.",
     "Call run_irc with the same input, to see which minima it joins."},
    {"compute_frequencies",
     .verdict = "With several imaginary frequencies, this is no minimum or transition state.",
     "Call optimize_geometry or find_transition_state with flatten."},
    {"optimize_path", .verdict = "The path has converged; its top is not yet verified.",
     "Give hei.xyz in out_dir to find_transition_state, with its .pdb as ref_pdb."},
    {"search_paths", .verdict = "The path is split into steps, whose tops are not yet verified.",
     "Give each hei_seg_NN.xyz in out_dir to find_transition_state, with its .pdb as ref_pdb."},
    {"scan_1d", .verdict = "The scan is done; its top is not yet a transition state.",
     "Check bond_changes in summary.stages. Give highest.xyz in out_dir to "
     "find_transition_state, with its .pdb as ref_pdb. stage_01/result.xyz is the first stage's "
     "end."},
    {"scan_2d", .verdict = "The grid is mapped, in scan2d_map.png.", SEE_GRID},
    {"scan_3d", .verdict = "The grid is mapped, in scan3d_density.html.", SEE_GRID},
    {"run_dynamics", .verdict = "The trajectory is complete.",
     "Give summary.trajectory to run_full_pipeline with conformers and ref_pdb, or go on from "
     "final_geometry.pdb in out_dir."},
    {"run_full_pipeline", "verdict", "\"Path converged*", NULL,
     "Call again with do_tsopt, to verify the transition state."},
    {"run_full_pipeline", "verdict", "*is too small*", NULL,
     "Report the barrier of summary.converged_region, and not the first. Give its directory as "
     "from_dir to analyse_residues or screen_mutants, and its model and charge to further runs."},
    {"run_full_pipeline",
     .next_step = SHOW_REPORT
     "If not done yet: conformers gives an error bar, refine a barrier "
     "to compare with experiment, and make_droplet with alone the "
     "reference in water. analyse_residues and screen_mutants take this out_dir as from_dir."},
    {"compute_free_energy_profile", .next_step = SHOW_REPORT
                                    "For the enzyme's effect, subtract the barrier in water, from "
                                    "make_droplet with alone."},
    {"analyse_residues", .next_step = SHOW_REPORT "Test the leading residues with screen_mutants."},
    {"screen_mutants",
     .next_step = SHOW_REPORT
     "Give each change with its error. To add variants, call again with the same out_dir."},
    {"detect_bond_changes", .verdict = "The structures are compared.",
     "Check that summary.comparisons has the intended bond changes, and no others."},
    {NULL, .verdict = "The run is done.", "Show the user the result, with any warnings."},
};

static bool applies(const Advice *advice, const char *tool, const json_t *envelope) {
    if (g_strcmp0(advice->tool, tool) != 0 || !advice->field)
        return g_strcmp0(advice->tool, tool) == 0;
    const json_t *field = json_object_get(json_object_get(envelope, "summary"), advice->field);
    g_autoptr(GString) text =
        json_to_line(field ? field : json_object_get(envelope, advice->field));
    return g_pattern_match_simple(advice->value, text->str);
}

static const Advice *find_advice(const char *tool, const json_t *envelope) {
    const Advice *advice = table;
    while (advice->tool && !applies(advice, tool, envelope))
        advice++;
    return advice;
}

/* An estimated pKa can be several units off in an active site, and the mechanism must decide. */
static void append_choices(GString *verdict, const json_t *states) {
    int count = 0;
    for (size_t i = 0; i < json_array_size(states) && count < MOST_CHOICES; i++) {
        const json_t *state = json_array_get(states, i);
        const char *reason = json_get_string(state, "reason");
        if (g_strcmp0(reason, "triad") == 0 ||
            (g_strcmp0(reason, "pKa") == 0 && json_is_true(json_object_get(state, "near_site"))))
            g_string_append_printf(verdict, "%s%s",
                                   count++ ? ", "
                                           : " Decide whether these estimated protonation states "
                                             "at the site fit the mechanism, in which a base or "
                                             "nucleophile must lack its proton: ",
                                   json_get_string(state, "residue"));
    }
    g_string_append(verdict, count ? "." : "");
}

static void append_failure(GString *verdict, const json_t *envelope) {
    const json_t *summary = json_object_get(envelope, "summary");
    const char *status = json_get_string(envelope, "status");
    const char *ending = json_get_string(summary, "status");
    const char *error = json_get_string(summary, "error");
    const char *remedy = error ? g_strrstr(error, "; recover:") : NULL;
    if (words_contain("cancelled died", status))
        g_string_append_printf(verdict, "There is no result, for the run %s.",
                               g_str_equal(status, "died") ? "died" : "was cancelled");
    else if (error)
        g_string_append_printf(verdict, "The run failed: %.*s.",
                               MIN(remedy ? (int)(remedy - error) : G_MAXINT, LONGEST_QUOTE),
                               error);
    else if (json_get_string(summary, "verdict"))
        g_string_append(verdict, json_get_string(summary, "verdict"));
    else if (ending && g_str_equal(ending, "reacted"))
        g_string_append(verdict,
                        "A bond changed, which stopped the trajectory; see summary.reaction.");
    else if (ending && g_str_equal(ending, "completed")) /* a scan, or an IRC */
        g_string_append(verdict, "The run reached its end, but a part of it did not converge.");
    else if (ending)
        g_string_append_printf(verdict, "The result is not to be relied on: its status is %.40s.",
                               ending);
    else
        g_string_append(verdict, "There is no result of this run; see its output in the tails.");
}

void advice_add(const char *tool, json_t *envelope) {
    const json_t *summary = json_object_get(envelope, "summary");
    const char *own = json_get_string(summary, "verdict");
    const char *hint = json_get_string(envelope, "hint");
    const Command *command = command_of_tool(tool);
    size_t n_warnings = json_array_size(json_object_get(summary, "warnings"));
    g_autoptr(GString) verdict = g_string_new("");
    g_autofree char *next_step = NULL;
    if (!g_str_equal(json_get_string(envelope, "status"), "ok")) {
        append_failure(verdict, envelope);
        next_step = hint && command ? tool_words(command, hint)
                                    : g_strdup(hint ? hint : "Read stderr_tail for the cause.");
    } else if (!json_object_size(summary)) { /* help, or a dry run */
        g_string_append(verdict, "Nothing was computed.");
        next_step = g_strdup("Read stdout_tail.");
    } else {
        const Advice *advice = find_advice(tool, envelope);
        g_string_append(verdict, own               ? own
                                 : advice->verdict ? advice->verdict
                                                   : "The run is done.");
        append_choices(verdict, json_object_get(summary, "protonation"));
        next_step = g_strdup(advice->next_step);
    }
    if (n_warnings)
        g_string_append_printf(verdict, " Read the %s in summary.warnings.",
                               n_warnings > 1 ? "warnings" : "warning");
    json_object_update_new(envelope, json_pack("{s:o, s:o}", "verdict", json_text(verdict->str),
                                               "next_step", json_text(next_step)));
}
