#include "workflow/model/system_steps.h"

#include "base/text.h"
#include "chem/selection.h"
#include "prep/atom_order.h"

static bool is_cut(const QmRegion *model, const int ends[2]) {
    for (const LinkAtom *link = model->links; link < model->links + model->n_links; link++)
        if ((link->q1 == ends[0] && link->m1 == ends[1]) ||
            (link->q1 == ends[1] && link->m1 == ends[0]))
            return true;
    return false;
}

static bool check_expected_cuts(const System *system, const char *const *names, Error *error) {
    bool same = strings_count(names) == 2 * (guint)system->region->n_links;
    for (size_t i = 0; same && names[i]; i += 2) {
        int ends[2];
        for (size_t end = 0; end < 2; end++)
            if (!select_atom(system->structure, names[i + end], 1, &ends[end], error))
                return false;
        same = is_cut(system->region, ends);
    }
    return same ||
           fail(error, ERROR_USAGE, "remove the key, or change the QM region; -v 3 lists the cuts",
                "the topology's %d cut bonds are not those listed", system->region->n_links);
}

static bool check_real_atom(const System *system, int atom, Error *error) {
    return !system->structure->atoms[atom].mm_only ||
           fail(error, ERROR_INPUT, "choose another QM region, or use a topology without them",
                "the QM region holds or is bonded to %s, which is an LES copy, a Drude particle or "
                "a lone pair with a mass",
                atom_label(system->structure, atom).text);
}

static bool check_real_atoms(const System *system, Error *error) {
    const QmRegion *model = system->region;
    for (int i = 0; i < qm_region_size(model); i++)
        if (!check_real_atom(
                system, i < model->n_real ? model->real[i] : model->links[i - model->n_real].m1,
                error))
            return false;
    return true;
}

bool system_cut_out_region(System *system, Error *error) {
    const char *const *expected = system->options.expected_cuts;
    system->region = qm_region_new(system->structure, system->topology, system->in_qm,
                                   system->options.link_method, error);
    if (!system->region || !check_real_atoms(system, error))
        return false;
    if (!expected || check_expected_cuts(system, expected, error))
        return true;
    error_prefix(error, "calc.link_mlmm: ");
    return false;
}

bool system_check_geometry(const System *system, Error *error) {
    if (structure_check_overlap(system->structure, error) &&
        (!system->topology ||
         check_bond_lengths(system->structure, system->topology, system->in_qm, error)))
        return true;
    error_prefix(error, "%s: ", system->options.input);
    return false;
}

static void describe(const System *system, const Log *log) {
    int counts[N_LAYERS];
    layers_count(system->layers, system->structure->n_atoms, counts);
    log_line(log, LOG_MILESTONE, "Atoms: %d (%d QM, %d movable MM, %d frozen MM); %d held still",
             system->structure->n_atoms, counts[LAYER_ML], counts[LAYER_MOVABLE],
             counts[LAYER_FROZEN], system->n_frozen);
    if (system->region)
        log_line(log, LOG_MILESTONE, "QM region: charge %d, multiplicity %d, %d link atom%s",
                 system->charge, system->multiplicity, system->region->n_links,
                 plural_ending(system->region->n_links));
}

static bool run_steps(System *system, Log *log, Error *error) {
    if (!system_read_inputs(system, log, error) || !system_choose_layers(system, log, error) ||
        !system_check_geometry(system, error))
        return false;
    system_review_hydrogens(system, log);
    g_array_unref(system_review_clashes(system, false, log));
    if (system->options.mm_only)
        return true;
    if (!system_cut_out_region(system, error))
        return false;
    g_free(system_review_cuts(system, LOG_DETAIL, log));
    system_review_coordination(system, system->structure->x, log);
    return system_count_electrons(system, log, error);
}

System *system_load(const SystemOptions *options, Log *log, double **x, Error *error) {
    g_autoptr(System) system = g_new0(System, 1);
    system->options = *options;
    if (!run_steps(system, log, error))
        return NULL;
    describe(system, log);
    system->options.alike = NULL;
    system->options.region_alike = NULL;
    *x = g_steal_pointer(&system->structure->x);
    return g_steal_pointer(&system);
}

void system_free(System *system) {
    if (!system)
        return;
    structure_free(system->structure);
    structure_free(system->reference);
    topology_free(system->topology);
    qm_region_free(system->region);
    g_free(system->region_text);
    g_free(system->numbers);
    g_free(system->layers);
    g_free(system->in_qm);
    g_free(system->movable);
    g_free(system);
}
