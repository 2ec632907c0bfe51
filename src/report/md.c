#include "report/md.h"

#include "report/plot/plot.h"

static bool write_table(const Task *task, const GArray *frames, Error *error) {
    g_autoptr(GString) text =
        g_string_new("time_ps,potential_kcal,kinetic_kcal,total_kcal,temperature_k\n");
    for (guint i = 0; i < frames->len; i++) {
        MdFrame frame = g_array_index(frames, MdFrame, i);
        g_string_append_printf(text, "%.5f,%.5f,%.5f,%.5f,%.3f\n", frame.time / TIME_PER_PICOSECOND,
                               frame.potential_energy * KCAL_PER_HARTREE,
                               frame.kinetic_energy * KCAL_PER_HARTREE,
                               (frame.potential_energy + frame.kinetic_energy) * KCAL_PER_HARTREE,
                               frame.kt / HARTREE_PER_KELVIN);
    }
    g_autofree char *path = task_path(task, "energies.csv");
    task_list_file(task, "energies.csv");
    return file_write(path, text->str, text->len, error);
}

static bool draw_energy(const Task *task, const MdOptions *options, const GArray *frames,
                        Error *error) {
    bool total = options->friction == 0;
    g_autofree double *times = g_new(double, frames->len);
    g_autofree double *kcal = g_new(double, frames->len);
    for (guint i = frames->len; i-- > 0;) {
        MdFrame frame = g_array_index(frames, MdFrame, i);
        MdFrame first = g_array_index(frames, MdFrame, 0);
        times[i] = frame.time / TIME_PER_PICOSECOND;
        kcal[i] = (frame.potential_energy - first.potential_energy +
                   (total ? frame.kinetic_energy - first.kinetic_energy : 0)) *
                  KCAL_PER_HARTREE;
    }
    g_autofree char *path = task_path(task, "energies.png");
    task_list_file(task, "energies.png");
    return plot_curve(&(Curve){"Time (ps)",
                               total ? "Change of total energy (kcal/mol)"
                                     : "Change of potential energy (kcal/mol)",
                               (int)frames->len, times, kcal, .marked = -1},
                      path, error);
}

bool report_md(const Task *task, const MdOptions *options, const MdResult *result, json_t *summary,
               Error *error) {
    double step = result->steps.step / TIME_PER_FEMTOSECOND;
    double drift = result->drift * KCAL_PER_HARTREE * TIME_PER_PICOSECOND;
    g_autofree char *trajectory = task_path(task, MD_TRAJECTORY);
    json_object_update_new(
        summary,
        json_pack("{s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:i, s:I, s:[ooo], s:i, s:i, s:o, s:o}",
                  "status", result->stopped ? "reacted" : "completed", "ensemble",
                  options->friction > 0 ? "nvt" : "nve", "time_ps",
                  json_rounded(result->time / TIME_PER_PICOSECOND, 6), "temperature_k",
                  json_rounded(options->kt / HARTREE_PER_KELVIN, 6), "mean_temperature_k",
                  json_finite(result->mean_kt / HARTREE_PER_KELVIN), "energy_drift_kcal_per_ps",
                  json_finite(drift), "trajectory", json_text(trajectory), "n_frames",
                  (int)result->frames->len, "seed", (json_int_t)options->seed, "time_steps_fs",
                  json_rounded(step, 6), json_rounded(step * result->steps.every[GROUP_NEAR], 6),
                  json_rounded(step * result->steps.every[GROUP_FAR], 6), "n_constraints",
                  result->n_constraints, "n_degrees_of_freedom", result->n_degrees_of_freedom,
                  "wall_radius_angstrom",
                  result->n_solvent_held ? json_rounded(result->wall_radius * ANGSTROM_PER_BOHR, 2)
                                         : json_null(),
                  "reaction", json_text(result->reaction)));
    if (!result->frames->len)
        return true;
    log_line(task->log, LOG_MILESTONE,
             "Result: %.3f ps at a mean of %.1f K; the total energy drifts by %.2g "
             "kcal/mol/ps\nTrajectory: %s",
             result->time / TIME_PER_PICOSECOND, result->mean_kt / HARTREE_PER_KELVIN, drift,
             trajectory);
    return write_table(task, result->frames, error) &&
           draw_energy(task, options, result->frames, error);
}
