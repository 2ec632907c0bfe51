/* report.html: the summary of `mlmm all`, its diagrams and its animations, for pages/report.js. */
#include "workflow/pipeline/stage.h"

#include "chem/element.h"
#include "chem/geometry.h"
#include "chem/selection.h"
#include "report/plot/page.h"

#define SHOWN_RADIUS (11.0 * BOHR_PER_ANGSTROM) /* about the QM region */

enum { MOST_SCENE_FRAMES = 48 };

static AtomSet *shown_atoms(const System *system) {
    g_autofree bool *near = g_new0(bool, system->structure->n_atoms);
    select_near(system->structure, system->in_qm, SHOWN_RADIUS, near);
    for (int atom = 0; atom < system->structure->n_atoms; atom++)
        near[atom] = (near[atom] || system->in_qm[atom]) && system->numbers[atom];
    return atom_set_new(system->structure->n_atoms, near, near);
}

/* In whole picometres, which keeps the page small. `mask` may be NULL. */
static json_t *pack_positions(const AtomSet *shown, const bool *mask, const double *x) {
    json_t *list = json_array();
    for (size_t i = 0; i < atom_set_dimension(shown); i++)
        if (!mask || mask[shown->atoms[i / 3]])
            json_array_append_new(list,
                                  json_integer(lround(100 * ANGSTROM_PER_BOHR *
                                                      x[3 * (size_t)shown->atoms[i / 3] + i % 3])));
    return list;
}

void pipeline_add_scene(Pipeline *pipeline, const char *title, const Frames *frames) {
    const System *system = task_system(&pipeline->task);
    g_autoptr(AtomSet) shown = shown_atoms(system);
    g_autofree double *last = NULL;
    json_t *positions = json_array();
    json_t *energies = json_array();
    int count = frames_count(frames);
    int stride = (count + MOST_SCENE_FRAMES - 1) / MOST_SCENE_FRAMES;
    for (int i = 0; i < count; i++) {
        if (i % stride && i != count - 1 && i != frames_top(frames))
            continue;
        double *x = frames_geometry(frames, i);
        double energy = (frames_energy(frames, i) - frames_energy(frames, 0)) * KCAL_PER_HARTREE;
        if (last)
            superpose_if_free(pipeline->task.level->potential, x, last);
        json_array_append_new(positions, pack_positions(shown, system->movable, x));
        json_array_append_new(energies,
                              isnan(energy) ? json_null() : json_real(round(100 * energy) / 100));
        g_free(last);
        last = x;
    }
    json_array_append_new(pipeline->scenes, json_pack("{s:s, s:o, s:o}", "title", title, "frames",
                                                      positions, "energies", energies));
}

static json_t *describe_atoms(const System *system, const AtomSet *shown) {
    json_t *atoms = json_array();
    for (const int *atom = shown->atoms; atom < shown->atoms + shown->size; atom++) {
        int number = system->numbers[*atom];
        json_array_append_new(
            atoms,
            json_pack("[s i b i o]", element_symbol(number), (int)system->layers[*atom],
                      system->movable[*atom],
                      (int)lround(100 * ANGSTROM_PER_BOHR * element_radius(number)),
                      system->in_qm[*atom] ? json_text(atom_label(system->structure, *atom).text)
                                           : json_null()));
    }
    return atoms;
}

/* Those within the QM region change, so the page finds them from distances. */
static json_t *describe_bonds(const System *system, const AtomSet *shown) {
    json_t *bonds = json_array();
    const GArray *terms = system->topology ? system->topology->terms[TERM_BOND] : NULL;
    for (guint i = 0; terms && i < terms->len; i++) {
        const int *ends = g_array_index(terms, Term, i).atoms;
        if (shown->slot[ends[0]] >= 0 && shown->slot[ends[1]] >= 0 &&
            !(system->in_qm[ends[0]] && system->in_qm[ends[1]]) &&
            system->numbers[ends[0]] + system->numbers[ends[1]] > 2 * HYDROGEN)
            json_array_append_new(bonds,
                                  json_pack("[ii]", shown->slot[ends[0]], shown->slot[ends[1]]));
    }
    return bonds;
}

static json_t *embed_diagrams(const Pipeline *pipeline, Error *error) {
    const json_t *diagrams = json_object_get(pipeline->job->summary, "energy_diagrams");
    json_auto_t *images = json_array();
    for (size_t i = 0; i < json_array_size(diagrams); i++) {
        g_autofree char *path =
            g_strdup_printf("%s/%s.png", pipeline->job->out_dir,
                            json_get_string(json_array_get(diagrams, i), "name"));
        g_autoptr(GString) png = file_read(path, error);
        if (!png)
            return NULL;
        g_autofree char *text = g_base64_encode((const guchar *)png->str, png->len);
        json_array_append_new(images, json_string(text));
    }
    return json_incref(images);
}

bool pipeline_write_report(Pipeline *pipeline, Error *error) {
    const System *system = task_system(&pipeline->task);
    json_t *summary = pipeline->job->summary;
    g_autoptr(AtomSet) shown = shown_atoms(system);
    g_autofree char *path = task_path(&pipeline->task, "report.html");
    json_t *images = embed_diagrams(pipeline, error);
    if (!images)
        return false;
    level_describe(pipeline->task.level, summary);
    json_t *data = json_pack("{s:O, s:O, s:o, s:o, s:o, s:o, s:O}", "summary", summary, "warnings",
                             pipeline->job->log.warnings, "images", images, "atoms",
                             describe_atoms(system, shown), "positions",
                             pack_positions(shown, NULL, system->structure->x), "bonds",
                             describe_bonds(system, shown), "scenes", pipeline->scenes);
    if (!page_write_framed(path, "report.html", "report.js", data, error))
        return false;
    task_list_file(&pipeline->task, "report.html");
    json_object_set_new(summary, "key_output_files",
                        json_pack("{s:s, s:s, s:s}", "report.html", "the result, as one page",
                                  "summary.log", "the same in text", "segments",
                                  "each step's structures and stages"));
    log_line(&pipeline->job->log, LOG_MILESTONE, "Report: %s", path);
    return true;
}
