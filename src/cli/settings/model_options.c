#include "cli/settings/model_options.h"

#include "cli/settings/reacting_atoms.h"

/* Beyond this every atom is bonded to dozens, and the search is no longer quick. */

SystemOptions system_options_read(const Settings *settings) {
    return (SystemOptions){
        .topology = settings_text(settings, "parm"),
        .frame = settings_int(settings, "frame"),
        .mm_only = option_by_key(settings->command, "backend") &&
                   g_strcmp0(settings_text(settings, "backend"), "none") == 0,
        .detect_layers = settings_bool(settings, "detect_layer"),
        .qm_pdb = settings_text(settings, "model_pdb"),
        .qm_atoms = settings_text(settings, "model_indices"),
        .qm_selection = settings_text(settings, "model"),
        .find_reacting = reacting_atoms_find,
        .reacting_context = settings,
        .qm_atoms_base = settings_bool(settings, "model_one_based"),
        .movable_cutoff = settings_real_if_given(settings, "movable_cutoff") * BOHR_PER_ANGSTROM,
        .movable_mm_atoms = settings_text(settings, "movable_mm_atoms"),
        .hessian_mm_atoms = settings_text(settings, "hess_mm_atoms"),
        .frozen_mm_atoms = settings_text(settings, "frozen_mm_atoms"),
        .held_atoms = settings_text(settings, "freeze_atoms"),
        .held_atoms_of_config = settings_text(settings, "config_freeze_atoms"),
        .link_method = g_str_equal(settings_text(settings, "link_atom_method"), "fixed")
                           ? LINK_FIXED
                           : LINK_SCALED,
        .expected_cuts =
            settings_list(settings, "link_mlmm") ? settings_strings(settings, "link_mlmm") : NULL,
        .has_charge = settings_given(settings, "charge"),
        .has_multiplicity = settings_given(settings, "multiplicity"),
        .charge = settings_int(settings, "charge"),
        .multiplicity = settings_int(settings, "multiplicity"),
        .ligand_charge = settings_text(settings, "ligand_charge"),
        .adjust_multiplicity = settings_bool(settings, "allow_mismatch"),
    };
}

SystemOptions system_options_of_input(const Settings *settings) {
    SystemOptions options = system_options_read(settings);
    options.input = settings_text(settings, "input");
    options.reference = settings_text(settings, "ref_pdb");
    return options;
}

StructureSource source_options_read(const Settings *settings, const char *input) {
    return (StructureSource){input, settings_text(settings, "ref_pdb"),
                             settings_text(settings, "parm"),
                             .frame = settings_int(settings, "frame")};
}

ModelOptions model_options_read(const Settings *settings) {
    return (ModelOptions){
        .electrostatic = settings_bool(settings, "embedcharge"),
        .embedding_asked_for = settings_typed(settings, "embedcharge"),
        .embedding_cutoff = settings_given(settings, "embedcharge_cutoff")
                                ? settings_real(settings, "embedcharge_cutoff") * BOHR_PER_ANGSTROM
                                : INFINITY,
        .without_cmap = !settings_bool(settings, "cmap"),
        .with_openmm = g_str_equal(settings_text(settings, "mm_backend"), "openmm"),
        .max_mm_threads = settings_int(settings, "mm_threads")};
}
