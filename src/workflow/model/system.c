#include "workflow/model/system.h"

#include "chem/selection.h"
#include "prep/atom_order.h"

#include <string.h>

static bool is_cut(const QmRegion *model, const int ends[2]) {
    for (const LinkAtom *link = model->links; link < model->links + model->n_links; link++)
        if ((link->q1 == ends[0] && link->m1 == ends[1]) ||
            (link->q1 == ends[1] && link->m1 == ends[0]))
            return true;
    return false;
}

static bool check_expected_cuts(const System *system, const json_t *names, Error *error) {
    bool same = json_array_size(names) == 2 * (size_t)system->model->n_links;
    for (size_t i = 0; same && i < json_array_size(names); i += 2) {
        int ends[2];
        for (size_t end = 0; end < 2; end++)
            if (!select_atom(system->structure, json_string_value(json_array_get(names, i + end)),
                             1, &ends[end], error))
                return false;
        same = is_cut(system->model, ends);
    }
    return same ||
           fail(error, ERROR_USAGE, "remove the key, or change the QM region; -v 3 lists the cuts",
                "the topology's %d cut bonds are not those listed", system->model->n_links);
}

static bool check_real_atom(const System *system, int atom, Error *error) {
    return !system->structure->atoms[atom].mm_only ||
           fail(error, ERROR_INPUT, "choose another QM region, or use a topology without them",
                "the QM region holds or is bonded to %s, which is an LES copy, a Drude particle or "
                "a lone pair with a mass",
                atom_label(system->structure, atom).text);
}

static bool check_real_atoms(const System *system, Error *error) {
    const QmRegion *model = system->model;
    for (int i = 0; i < qm_region_size(model); i++)
        if (!check_real_atom(
                system, i < model->n_real ? model->real[i] : model->links[i - model->n_real].m1,
                error))
            return false;
    return true;
}

bool system_cut_out_model(System *system, const Settings *settings, Error *error) {
    bool fixed = strcmp(settings_text(settings, "link_atom_method"), "fixed") == 0;
    const json_t *expected = settings_list(settings, "link_mlmm");
    system->model = qm_region_new(system->structure, system->topology, system->in_qm,
                                  fixed ? LINK_FIXED : LINK_SCALED, error);
    if (!system->model || !check_real_atoms(system, error))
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
    error_prefix(error, "%s: ", system->input_path);
    return false;
}

static void describe(const System *system, const Log *log) {
    int counts[N_LAYERS];
    layers_count(system->layers, system->structure->n_atoms, counts);
    log_line(log, LOG_MILESTONE, "Atoms: %d (%d ML, %d movable MM, %d frozen MM); %d held still",
             system->structure->n_atoms, counts[LAYER_ML], counts[LAYER_MOVABLE],
             counts[LAYER_FROZEN], system->n_frozen);
    if (system->model)
        log_line(log, LOG_MILESTONE, "QM region: charge %d, multiplicity %d, %d link atoms",
                 system->charge, system->multiplicity, system->model->n_links);
}

System *system_new(const char *input, const char *reference) {
    System *system = g_new0(System, 1);
    system->input_path = input;
    system->reference_path = reference;
    return system;
}

bool system_complete(System *system, const Settings *settings, bool mm_only, Log *log,
                     Error *error) {
    if (!system_read_inputs(system, settings, log, error) ||
        !system_choose_layers(system, settings, mm_only, log, error) ||
        !system_check_geometry(system, error))
        return false;
    system_review_hydrogens(system, log);
    json_decref(system_review_clashes(system, false, log));
    if (!mm_only) {
        if (!system_cut_out_model(system, settings, error))
            return false;
        json_decref(system_review_cuts(system, LOG_DETAIL, log));
        if (!system_count_electrons(system, settings, log, error))
            return false;
    }
    describe(system, log);
    return true;
}

System *system_load_file(const Settings *settings, const char *input, const char *reference,
                         bool mm_only, Log *log, Error *error) {
    g_autoptr(System) system = system_new(input, reference);
    return system_complete(system, settings, mm_only, log, error) ? g_steal_pointer(&system) : NULL;
}

System *system_load(const Settings *settings, bool mm_only, Log *log, Error *error) {
    return system_load_file(settings, settings_text(settings, "input"),
                            settings_text(settings, "ref_pdb"), mm_only, log, error);
}

void system_free(System *system) {
    if (!system)
        return;
    structure_free(system->structure);
    topology_free(system->topology);
    qm_region_free(system->model);
    g_free(system->numbers);
    g_free(system->layers);
    g_free(system->in_qm);
    g_free(system->movable);
    g_free(system);
}
