#include "prep/solvent/droplet.h"

#include "base/file.h"
#include "chem/element.h"
#include "chem/region.h"
#include "chem/selection_language.h"
#include "io/structure_file.h"
#include "prep/snapshot.h"
#include "prep/solvent/ions.h"
#include "prep/solvent/occupancy.h"
#include "prep/solvent/packing.h"
#include "prep/solvent/settling.h"

/* In angstrom. */
#define RIM_WIDTH 4.0
#define LEAST_USUAL_RADIUS 18.0
#define MOST_USUAL_RADIUS 30.0
#define LARGEST_RADIUS 40.0
#define LARGEST_LAYER 12.0
#define RADIUS_STEP 2.0

typedef struct {
    const DropletOptions *options;
    Log *log;
    SourceFiles files;
    GString *text; /* of the topology */
    Graph *bonds;
    bool *centre, *model;
    Layer *layers;        /* of the input, if they are to be kept; else NULL */
    double radius_freeze; /* bohr */
    Mixture mixture;
    const char *water_model;
} Droplet;

static void droplet_clear(Droplet *droplet) {
    source_files_clear(&droplet->files);
    if (droplet->text)
        g_string_free(droplet->text, TRUE);
    graph_free(droplet->bonds);
    g_free(droplet->centre);
    g_free(droplet->model);
    g_free(droplet->layers);
    g_free(droplet->mixture.kept);
    solvent_library_clear(&droplet->mixture.library);
    g_clear_pointer(&droplet->mixture.waters, g_array_unref);
    g_clear_pointer(&droplet->mixture.ions, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Droplet, droplet_clear)

static bool select_option(const Droplet *droplet, const char *text, const char *flag, bool *mask,
                          Error *error) {
    const Structure *structure = droplet->files.structure;
    if (!text || (path_has_format(text, ".pdb .cif")
                      ? select_by_file(text, structure, mask, error)
                      : select_by_names((SelectionScope){structure, .bonds = droplet->bonds}, text,
                                        mask, error)))
        return true;
    error_prefix(error, "%s: ", flag);
    return false;
}

static bool choose_site(Droplet *droplet, Error *error) {
    const DropletOptions *options = droplet->options;
    const Structure *structure = droplet->files.structure;
    size_t n = (size_t)structure->n_atoms;
    g_autofree Layer *layers = g_new(Layer, n);
    bool *centre = droplet->centre = g_new0(bool, n);
    bool *model = droplet->model = g_new0(bool, n);
    if (!select_option(droplet, options->centre, "--center", centre, error) ||
        !select_option(droplet, options->model, "--model", model, error))
        return false;
    bool by_layers = !options->model && !(options->alone && options->centre) &&
                     layers_from_b_factors(structure, layers);
    for (size_t i = 0; i < n; i++) {
        model[i] |= by_layers ? layers[i] == LAYER_ML : !options->model && centre[i];
        centre[i] |= !options->centre && model[i];
    }
    if (by_layers && isnan(options->radius_freeze))
        droplet->layers = g_steal_pointer(&layers);
    return memchr(centre, true, n) ||
           fail(error, ERROR_USAGE, "name its residues with -c, as in -c LIG or -c \"HIS A:57\"",
                "%s has no QM layer that could be the droplet's centre", options->source.input);
}

static bool check_water_model(Droplet *droplet, Error *error) {
    const Topology *topology = droplet->files.topology;
    const char *wanted = droplet->options->water_model;
    bool has_water = first_water(topology->names) >= 0;
    droplet->water_model = wanted && !has_water ? wanted : water_model_of(topology);
    if (!has_water && topology->lj_c)
        return fail(error, ERROR_INPUT,
                    "add water with tleap, and then the 12-6-4 terms with ParmEd",
                    "%s has 12-6-4 terms, but none for water", droplet->options->source.topology);
    return !wanted || g_str_equal(wanted, droplet->water_model) ||
           fail(error, ERROR_USAGE, "leave out --water-model, or build a topology without water",
                "%s has %s water already", droplet->options->source.topology, droplet->water_model);
}

static bool is_solvent(const Structure *structure, int start, int end) {
    static const char *const salt = "Na K Cl";
    return atom_is_in_water(&structure->atoms[start]) ||
           (end == start + 1 &&
            words_contain(salt, element_symbol(structure->atoms[start].number)));
}

/* Frozen water stays polarised for the reactant, and in a solution nothing else need be held. */
static bool is_solution(const Droplet *droplet) {
    const Structure *structure = droplet->files.structure;
    for (int start = 0, end = 0; !droplet->options->alone && start < structure->n_atoms;
         start = end) {
        end = structure_residue_end(structure, start);
        if (!is_solvent(structure, start, end) &&
            !memchr(droplet->model + start, true, (size_t)(end - start)))
            return false;
    }
    return true;
}

/* Layers that freeze nothing do not say how far the water should move. */
static void choose_layers(Droplet *droplet) {
    const Structure *structure = droplet->files.structure;
    int counts[N_LAYERS] = {0};
    double given = droplet->options->radius_freeze;
    if (droplet->layers)
        layers_count(droplet->layers, structure->n_atoms, counts);
    if (isnan(given))
        given = is_solution(droplet) ? INFINITY : USUAL_MOVABLE_RADIUS;
    droplet->radius_freeze =
        counts[LAYER_FROZEN] && !droplet->options->alone
            ? fmin(layers_radius(structure, droplet->layers), LARGEST_LAYER * BOHR_PER_ANGSTROM)
            : given * BOHR_PER_ANGSTROM;
}

static bool load(Droplet *droplet, Error *error) {
    const StructureSource *source = &droplet->options->source;
    SourceFiles *files = &droplet->files;
    if (source_read_named(source, files, droplet->log, error))
        droplet->text = file_read_text(source->topology, error);
    if (!droplet->text)
        return false;
    droplet->bonds = topology_bonds(files->topology);
    if (!choose_site(droplet, error) || !check_water_model(droplet, error))
        return false;
    Structure *structure = files->structure;
    for (int i = 0; !droplet->layers && i < structure->n_atoms; i++)
        structure->atoms[i].b_factor = NAN;
    SnapshotOptions snapshot = {source->input, files->topology, droplet->centre, files->reference};
    if (snapshot_make_whole(structure, &snapshot, droplet->log) && droplet->layers)
        layers_from_b_factors(structure, droplet->layers); /* which it may have redrawn */
    choose_layers(droplet);
    droplet->mixture = (Mixture){{droplet->text, source->topology, files->topology},
                                 structure,
                                 !droplet->options->keeps_solvent &&
                                     (structure->box.exists || files->topology->names->box.exists),
                                 g_new(bool, structure->n_atoms),
                                 centroid_of(structure, droplet->centre),
                                 .waters = g_array_new(FALSE, FALSE, sizeof(Water)),
                                 g_array_new(FALSE, FALSE, sizeof(Vec))};
    if (droplet->options->alone)
        structure->box = (PeriodicBox){0};
    return (droplet->options->alone || structure->box.exists ||
            snapshot_check_whole(structure, &snapshot, droplet->log, error)) &&
           structure_check_overlap(structure, error);
}

static void keep_atoms(Droplet *droplet) {
    Mixture *mixture = &droplet->mixture;
    const Structure *structure = mixture->structure;
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        size_t size = (size_t)(end - start);
        bool is_wanted = memchr(droplet->centre + start, true, size) ||
                         memchr(droplet->model + start, true, size);
        bool is_far = mixture->is_periodic && is_solvent(structure, start, end) &&
                      mixture_distance(mixture, vec_at(structure->x, start)) > mixture->radius;
        memset(mixture->kept + start, is_wanted || !(droplet->options->alone || is_far), size);
    }
}

static bool check_molecules_whole(const Droplet *droplet, Error *error) {
    const Structure *structure = droplet->mixture.structure;
    for (int atom = 0; atom < structure->n_atoms; atom++)
        for (int i = 0; droplet->mixture.kept[atom] && i < graph_degree(droplet->bonds, atom);
             i++) {
            int other = graph_neighbours(droplet->bonds, atom)[i];
            if (!droplet->mixture.kept[other])
                return fail(error, ERROR_USAGE,
                            "name whole molecules with -c and --model, or build the free molecule "
                            "with `mlmm mm-parm`",
                            "%s cannot go into water alone, for it is bonded to %s",
                            atom_label(structure, atom).text, atom_label(structure, other).text);
        }
    return true;
}

static bool need_library(Droplet *droplet, Error *error) {
    SolventLibrary *library = &droplet->mixture.library;
    return library->box || solvent_library_load(library, droplet->water_model, droplet->log, error);
}

/* Sets *fits to whether the ions found room. */
static bool fill(Droplet *droplet, double radius, bool *fits, Error *error) {
    Mixture *mixture = &droplet->mixture;
    mixture->radius = radius * BOHR_PER_ANGSTROM;
    mixture->rim = (radius - RIM_WIDTH) * BOHR_PER_ANGSTROM;
    g_array_set_size(mixture->waters, 0);
    keep_atoms(droplet);
    int charge = droplet->options->neutralise ? (int)lround(mixture_own_charge(mixture)) : 0;
    bool is_full = packing_is_needless(mixture);
    if (!check_molecules_whole(droplet, error) ||
        ((charge || !is_full) && !need_library(droplet, error)))
        return false;
    if (!is_full)
        packing_tile(mixture);
    *fits = ions_place(mixture, charge, NULL);
    return true;
}

/* In angstrom. A charged residue outside the water is not screened, and from 20 angstrom it still
 * tilts the potential across a QM region by 0.3 V. So the sphere takes in the solute, up to a
 * limit. */
static double usual_radius(const Droplet *droplet, double model_extent) {
    const Structure *structure = droplet->mixture.structure;
    double layer = isfinite(droplet->radius_freeze) ? droplet->radius_freeze / BOHR_PER_ANGSTROM
                                                    : USUAL_MOVABLE_RADIUS;
    double solute = 0;
    for (int start = 0, end = 0; !droplet->options->alone && start < structure->n_atoms;
         start = end) {
        end = structure_residue_end(structure, start);
        if (!is_solvent(structure, start, end))
            solute = fmax(solute, mixture_distance(&droplet->mixture, vec_at(structure->x, start)) /
                                      BOHR_PER_ANGSTROM);
    }
    return ceil(fmax(CLAMP(solute + RIM_WIDTH, LEAST_USUAL_RADIUS, MOST_USUAL_RADIUS),
                     model_extent + layer + RIM_WIDTH + 1));
}

/* A sphere of the usual size grows until its rim has room for the ions. */
static bool choose_solvent(Droplet *droplet, Error *error) {
    const DropletOptions *options = droplet->options;
    double extent =
        extent_from(droplet->mixture.structure, droplet->model, droplet->mixture.centre) /
        BOHR_PER_ANGSTROM;
    double radius = options->radius > 0 ? options->radius : usual_radius(droplet, extent);
    if (radius > LARGEST_RADIUS)
        return fail(error, ERROR_USAGE, "give a smaller --radius, or one active site as the centre",
                    "a radius of %g Å is above the limit of %g", radius, LARGEST_RADIUS);
    if (radius < extent + RIM_WIDTH + 2)
        return fail(
            error, ERROR_USAGE, "raise --radius",
            "the QM region reaches %.1f Å from the centre, so the radius must be at least %.0f Å",
            extent, ceil(extent + RIM_WIDTH + 2));
    bool fits = false;
    while (fill(droplet, radius, &fits, error)) {
        if (fits)
            return true;
        if (options->radius > 0 || radius + RADIUS_STEP > LARGEST_RADIUS)
            return fail(error, ERROR_USAGE, "raise --radius, or add --no-neutralize",
                        "at a radius of %g Å the rim has too little water for the ions that a "
                        "charge of %+.0f needs",
                        radius, mixture_own_charge(&droplet->mixture));
        radius += RADIUS_STEP;
    }
    return false;
}

static void mark_layers(const Droplet *droplet, Structure *structure, const bool *model,
                        Layer *layers) {
    const Mixture *mixture = &droplet->mixture;
    layers_around_model(structure, model, fmin(droplet->radius_freeze, 2 * mixture->radius),
                        layers);
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        bool is_inside = false;
        for (int i = start; i < (is_solvent(structure, start, end) ? start + 1 : end); i++)
            is_inside |= mixture_distance(mixture, vec_at(structure->x, i)) <= mixture->rim;
        for (int i = start; i < end; i++)
            layers[i] = is_inside || model[i] ? layers[i] : LAYER_FROZEN;
    }
    for (int from = 0, to = 0; droplet->layers && from < mixture->structure->n_atoms;
         to += mixture->kept[from++])
        if (mixture->kept[from] && !atom_is_in_water(&structure->atoms[to]))
            layers[to] = droplet->layers[from];
    for (int i = 0; i < structure->n_atoms; i++)
        structure->atoms[i].b_factor = layer_b_factor(layers[i]);
}

/* The QM region among the solvated atoms. The caller frees it. */
static bool *solvated_model(const Droplet *droplet, const Structure *structure) {
    const Mixture *mixture = &droplet->mixture;
    bool *model = g_new0(bool, structure->n_atoms);
    int n_kept = 0;
    for (int atom = 0; atom < mixture->structure->n_atoms; atom++)
        if (mixture->kept[atom])
            model[n_kept++] = droplet->model[atom];
    region_add_new_ligands(structure, n_kept, model);
    for (int atom = n_kept; atom < structure->n_atoms; atom++)
        if (model[atom] && structure->atoms[atom].number == OXYGEN)
            log_line(droplet->log, LOG_MILESTONE,
                     "The new %s binds a metal, and joins the QM region",
                     residue_label(&structure->atoms[atom]).text);
    return model;
}

static void summarise(const Droplet *droplet, const Solvated *solvated, DropletResult *result) {
    const Mixture *mixture = &droplet->mixture;
    const Structure *structure = solvated->structure;
    g_autofree bool *model = solvated_model(droplet, structure);
    g_autofree Layer *layers = g_new(Layer, structure->n_atoms);
    mark_layers(droplet, solvated->structure, model, layers);
    *result = (DropletResult){layers_announce(layers, structure->n_atoms, droplet->log),
                              0,
                              (int)mixture->waters->len,
                              (int)mixture->ions->len,
                              mixture->ions_are_chloride ? "Cl-" : "Na+",
                              droplet->water_model,
                              0,
                              topology_formal_charge(solvated->topology, model),
                              vec_scale(1 / BOHR_PER_ANGSTROM, mixture->centre),
                              mixture->radius / BOHR_PER_ANGSTROM};
    for (int atom = 0; atom < structure->n_atoms; atom++) {
        result->n_waters +=
            structure->atoms[atom].number == OXYGEN && atom_is_in_water(&structure->atoms[atom]);
        result->net_charge += solvated->topology->charge[atom];
    }
    log_line(droplet->log, LOG_MILESTONE,
             "Droplet: radius %g Å, %d waters (%s; %d are new), %d %s added, net charge %ld",
             result->radius, result->n_waters, result->water_model, result->n_waters_added,
             result->n_ions_added, result->ion, lround(result->net_charge));
}

bool stage_droplet(const DropletOptions *options, Log *log, DropletResult *result, Error *error) {
    g_auto(Droplet) droplet = {options, .log = log};
    g_auto(Solvated) solvated = {0};
    if (!load(&droplet, error) || !choose_solvent(&droplet, error) ||
        (!options->dry_run && !settle_water(&droplet.mixture, options->seed, log, error)) ||
        !mixture_build(&droplet.mixture, droplet.mixture.kept, &solvated, error))
        return false;
    summarise(&droplet, &solvated, result);
    g_autoptr(GPtrArray) written = strings_new();
    return options->dry_run ||
           (file_write_anywhere(options->output_topology, solvated.text, error) &&
            write_with_cif_copy(options->output_pdb, solvated.structure, options->source.input,
                                written, error));
}
