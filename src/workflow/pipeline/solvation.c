#include "workflow/pipeline/solvation.h"

#include "io/structure_file.h"
#include "math/superposition.h"
#include "prep/solvent/droplet.h"
#include "workflow/dry_site.h"
#include "workflow/pipeline/stage.h"

static bool run_droplet(const Pipeline *pipeline, const Task *task, const void *options,
                        StageRecord *record, Error *error) {
    (void)pipeline;
    (void)record;
    if (stage_droplet(options, task->log, &(DropletResult){0}, error))
        return true;
    if (error->kind == ERROR_USAGE)
        g_strlcat(error->hint,
                  "; those are options of `mlmm droplet` (make_droplet), so run that on the files "
                  "in mm_parm/ first, or pass --no-solvate",
                  sizeof error->hint);
    return false;
}

/* The water turns with the solute, should that lie elsewhere in this input. */
static bool lend_water(const Structure *wet, const char *from, const char *to, Error *error) {
    g_autoptr(Structure) dry = structure_read_pdb(from, error);
    if (!dry)
        return false;
    if (dry->n_atoms > wet->n_atoms)
        return fail(error, ERROR_INPUT, "give structures with the same atoms in the same order",
                    "%s has more atoms than the first structure", from);
    g_autoptr(Structure) copy = structure_slice(wet, 0, wet->n_atoms);
    g_autofree int *solute = g_new(int, dry->n_atoms);
    for (int atom = 0; atom < dry->n_atoms; atom++)
        solute[atom] = atom;
    placement_apply(superpose(wet->x, dry->x, solute, dry->n_atoms), copy->n_atoms, copy->x);
    for (int atom = 0; atom < dry->n_atoms; atom++) {
        copy->atoms[atom] = dry->atoms[atom];
        copy->atoms[atom].b_factor = wet->atoms[atom].b_factor;
        vec_put(copy->x, atom, vec_at(dry->x, atom));
    }
    return structure_write(to, copy, error);
}

/* Writes the first input with the layers that the options give it, if it needs water. */
static bool write_if_dry(SystemOptions loading, const char *path, bool *is_dry, Error *error) {
    loading.mm_only = true;
    g_autofree double *x = NULL;
    g_autoptr(System) system = system_load(&loading, &(Log){0}, &x, error);
    if (!system)
        return false;
    Structure layered = system_at(system, x);
    *is_dry = structure_needs_water(&layered, system->in_qm) &&
              memchr(system->in_qm, false, (size_t)layered.n_atoms);
    return !*is_dry || structure_write(path, &layered, error);
}

bool pipeline_solvate(Pipeline *pipeline, SystemOptions system, GPtrArray *inputs, char **topology,
                      Error *error) {
    const char *directory = pipeline->task.place.directory;
    const char *suffix = path_is_cif(inputs->pdata[0]) ? "cif" : "pdb";
    g_autofree char *dry = g_strdup_printf("%s/_work/dry.%s", directory, suffix);
    g_autofree char *solvated = g_strdup_printf("%s/droplet/droplet.parm7", directory);
    g_autofree char *first = g_strdup_printf("%s/droplet/droplet.%s", directory, suffix);
    bool is_dry = false;
    system.input = inputs->pdata[0];
    system.topology = *topology;
    if (!write_if_dry(system, dry, &is_dry, error))
        return false;
    if (!is_dry)
        return true;
    DropletOptions droplet = {{dry, .topology = *topology},
                              .radius_freeze = NAN,
                              .keeps_solvent = true,
                              .neutralise = true,
                              .seed = 1,
                              .output_pdb = first,
                              .output_topology = solvated};
    g_auto(StageRecord) record = {0};
    if (!pipeline_run_stages(pipeline, 1,
                             &(Stage){STAGE_TOPOLOGY, run_droplet, &droplet, .name = "droplet"},
                             &record, error))
        return false;
    g_autoptr(Structure) wet = structure_read_pdb(first, error);
    for (guint i = 0; wet && i < inputs->len; i++) {
        g_autofree char *given = inputs->pdata[i];
        inputs->pdata[i] = i ? g_strdup_printf("%s/droplet/droplet_%u.%s", directory, i + 1, suffix)
                             : g_strdup(first);
        if (i && !lend_water(wet, given, inputs->pdata[i], error))
            return false;
    }
    g_free(*topology);
    *topology = g_steal_pointer(&solvated);
    return wet != NULL;
}
