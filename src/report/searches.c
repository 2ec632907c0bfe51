#include "report/searches.h"

#include "qmmm/restraints.h"
#include "report/bonds.h"
#include "report/diagram.h"
#include "report/frequencies.h"
#include "report/model.h"
#include "report/variables.h"

static json_t *describe_limits(const Preset *preset) {
    const Measures *limits = &preset->limits;
    if (limits->max_force == 0)
        return json_null();
    return json_pack("{s:f, s:f, s:f, s:f}", "max_force_thresh", limits->max_force,
                     "rms_force_thresh", limits->rms_force, "max_step_thresh", limits->max_step,
                     "rms_step_thresh", limits->rms_step);
}

static void report_search(const Task *task, const MinimumOptions *options,
                          const SearchResult *result, json_t *summary) {
    const Measures *m = &result->measures;
    json_object_update_new(
        summary,
        json_pack("{s:s, s:b, s:f, s:i, s:i, s:s, s:i, s:f, s:f, s:f, s:f, s:o}", "coord_type",
                  coordinates_names[options->coordinates], "microiter",
                  options->microiterations && task_system(task)->topology, "energy_hartree",
                  result->energy, "n_opt_cycles", result->n_cycles, "n_microiterations",
                  result->n_microiterations, "thresh", options->preset->name, "max_cycles",
                  options->max_cycles, "final_max_force", m->max_force, "final_rms_force",
                  m->rms_force, "final_max_step", m->max_step, "final_rms_step", m->rms_step,
                  "convergence_thresholds", describe_limits(options->preset)));
    if (result->status == SEARCH_STALLED)
        json_object_set_new(
            summary, "stop_reason",
            result->on_plateau
                ? json_sprintf("the energy changed by less than %g hartree over %d cycles",
                               options->plateau_range, options->plateau_window)
                : json_sprintf("neither the force nor the energy made progress in %d cycles",
                               STALL_CYCLES));
}

/* Both fields are null without `imaginary`. */
static void report_imaginary(const GArray *imaginary, json_t *summary) {
    json_object_update_new(summary, json_pack("{s:o?, s:o}", "n_imaginary_modes",
                                              imaginary ? json_integer(imaginary->len) : NULL,
                                              "imaginary_frequencies_cm",
                                              report_wavenumbers(imaginary, G_MAXUINT)));
}

static void report_restraints(const GArray *restraints, const double *x, json_t *summary) {
    json_t *list = json_array();
    for (guint i = 0; i < restraints->len; i++) {
        const Restraint *r = &g_array_index(restraints, Restraint, i);
        bool length = r->variable.kind == VARIABLE_DISTANCES;
        double scale = variable_scale(&r->variable);
        json_t *entry =
            json_pack("{s:o, s:f, s:f}", "atoms_1based", report_variable_atoms(&r->variable),
                      length ? "target_angstrom" : "target_degrees", r->target * scale,
                      length ? "final_angstrom" : "final_degrees",
                      (r->target + restraint_strain(r, x)) * scale);
        json_object_update_new(entry, report_variable_kind(&r->variable));
        json_array_append_new(list, entry);
    }
    json_object_update_new(summary,
                           json_pack("{s:f, s:o}", "restraint_energy_hartree",
                                     restraints_energy(restraints, x), "restraints", list));
}

void report_opt(const Task *task, const OptOptions *options, const OptResult *result,
                json_t *summary) {
    json_object_update_new(
        summary, json_pack("{s:s, s:s}", "status", search_status_names[result->status], "opt_mode",
                           options->search.method == MINIMISE_RFO ? "hess" : "grad"));
    report_search(task, &options->search, &result->search, summary);
    if (result->imaginary)
        report_imaginary(result->imaginary, summary);
    if (options->restraints && options->restraints->len)
        report_restraints(options->restraints, result->search.x, summary);
}

void report_tsopt(const Task *task, const TsoptOptions *options, const TsoptResult *result,
                  json_t *summary) {
    static const char *const modes[] = {
        [TS_RS_P_RFO] = "hess", [TS_RS_I_RFO] = "rsirfo", [TS_TRIM] = "trim", [TS_DIMER] = "grad"};
    TsMethod method = options->search.method;
    json_object_update_new(
        summary, json_pack("{s:s, s:s, s:s, s:s}", "status", search_status_names[result->status],
                           "optimization_status", search_status_names[result->search.status],
                           "opt_mode", modes[method], "optimizer", ts_method_names[method]));
    report_search(task, &options->search.base, &result->search, summary);
    report_imaginary(result->imaginary, summary);
    json_object_set_new(report_files(summary), "imaginary_mode_files",
                        json_text_array(result->mode_files));
}

static void set_branch_field(json_t *summary, int side, const char *pattern, json_t *value) {
    g_autoptr(GString) key = g_string_new(pattern);
    g_string_replace(key, "*", irc_direction_names[side], 1);
    json_object_set_new(summary, key->str, value);
}

static void report_branch(const IrcBranchResult *branch, int side, const char *prefix,
                          json_t *summary) {
    const char *status = branch->n_frames ? "stopped" : "failed";
    set_branch_field(summary, side, "n_frames_*", json_integer(branch->n_frames));
    set_branch_field(summary, side, "*_converged",
                     branch->followed ? json_boolean(branch->converged) : json_null());
    set_branch_field(summary, side, "*_status",
                     json_string(branch->followed ? status : "disabled"));
    if (branch->followed)
        set_branch_field(summary, side, "*_stop_reason",
                         json_string(irc_stop_reasons[branch->status]));
    if (branch->n_frames)
        set_branch_field(report_files(summary), side, "*_irc",
                         json_text_printf("%s%s_irc_trj.xyz", prefix, irc_direction_names[side]));
}

bool report_irc(const Task *task, const IrcStageOptions *options, const IrcResult *result,
                json_t *summary, Error *error) {
    const Frames *path = result->path;
    g_autofree char *figure = g_strconcat(options->prefix, "irc_plot.png", NULL);
    json_object_update_new(
        summary,
        json_pack("{s:s, s:f, s:i, s:i, s:f, s:f, s:f, s:o}", "status", "completed", "step_length",
                  options->branch.step_length, "max_cycles", options->branch.max_steps,
                  "n_frames_total", frames_count(path), "energy_ts_hartree", result->ts_energy,
                  "energy_first_hartree", frames_energy(path, 0), "energy_last_hartree",
                  frames_energy(path, -1), "bond_changes",
                  report_bond_changes(result->bond_changes, task_system(task)->numbers, 1)));
    for (int side = 0; side < 2; side++)
        report_branch(&result->branches[side], side, options->prefix, summary);
    json_object_set_new(report_files(summary), "finished_irc",
                        json_text_printf("%sfinished_irc_trj.xyz", options->prefix));
    return draw_profile(task, figure, "IRC frame", path, error);
}
