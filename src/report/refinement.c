#include "report/refinement.h"

#include "report/frequencies.h"
#include "report/reaction_step.h"
#include "workflow/ensemble.h"

void report_trainer(const Trainer *trainer, const GArray *conformers, json_t *summary,
                    GString *text) {
    int n_spent = trainer_spent(trainer);
    for (guint i = 1; conformers && i < conformers->len; i++)
        n_spent += g_array_index(conformers, Conformer, i).n_upper_gradients;
    const Model *model = trainer->upper_model;
    QmRuntime runtime = qm_engine_runtime(trainer->upper->engine);
    json_object_set_new(
        summary, "upper_level",
        json_pack("{s:o, s:s, s:o, s:i, s:o, s:i, s:i, s:o}", "level", json_text(model->name),
                  "model_hash", model->hash, "package",
                  json_text(runtime.package[0] ? runtime.package : NULL), "n_gradient_calls",
                  n_spent, "seconds", json_rounded(trainer->seconds, 1), "n_training_points",
                  (int)trainer->set->points->len, "n_reused_points", trainer->n_reused,
                  "training_dir", json_text(trainer->set->store.directory)));
    g_string_append_printf(text, "\nUpper level: %s, with %d new gradients and %d earlier ones\n",
                           model->name, n_spent, trainer->n_reused);
}

static json_t *describe_states(const Refinement *refinement) {
    json_t *states = json_object();
    for (int state = 0; state < N_STATES; state++)
        json_object_set_new(
            states, state_labels[state],
            json_pack("{s:b, s:f, s:o}", "converged", refinement->converged[state], "max_force",
                      refinement->max_force[state], "uncertainty_kcal",
                      json_rounded(refinement->uncertainty[state] * KCAL_PER_HARTREE, 2)));
    return states;
}

void report_refinement(const Pipeline *pipeline, const ReactionStep *step, json_t *refined) {
    const ReactionStep *upper = step->refined;
    const char *prefix = pipeline->options->irc.prefix;
    json_object_update_new(
        refined,
        json_pack("{s:o, s:i, s:o, s:o, s:o, s:o, s:o, s:o}", "level",
                  json_text(pipeline->trainer->upper_model->name), "n_gradient_calls",
                  step->refinement.n_gradients, "states", describe_states(&step->refinement),
                  "imaginary_frequencies_cm", report_wavenumbers(upper->imaginary, G_MAXUINT),
                  "reacting_distances", describe_distances(&pipeline->task, upper), "irc_plot",
                  json_text_printf("%s/%sirc_plot.png", upper->irc_directory, prefix), "irc_traj",
                  json_text_printf("%s/%sfinished_irc_trj.xyz", upper->irc_directory, prefix),
                  "irc_uncertainty_kcal",
                  json_rounded(step->refinement.path_uncertainty * KCAL_PER_HARTREE, 2)));
}
