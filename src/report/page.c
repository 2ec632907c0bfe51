#include "report/page.h"

#include "chem/element.h"
#include "chem/geometry.h"
#include "chem/selection.h"
#include "math/vector.h"
#include "report/plot/page.h"

#define SHOWN_RADIUS (11.0 * BOHR_PER_ANGSTROM) /* about the QM region */

enum { MOST_SCENE_FRAMES = 48, MODE_FRAMES = 16 };

static AtomSet *shown_atoms(const System *system, const double *x) {
    Structure structure = system_at(system, x);
    g_autofree bool *near = g_new0(bool, system->structure->n_atoms);
    select_near(&structure, system->in_qm, SHOWN_RADIUS, near);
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

static json_t *describe_scene(const Pipeline *pipeline, const AtomSet *shown, const char *title,
                              const Frames *frames) {
    const System *system = task_system(&pipeline->task);
    g_autofree double *last = NULL;
    json_t *positions = json_array();
    json_t *energies = json_array();
    int count = frames_count(frames);
    int stride = (count + MOST_SCENE_FRAMES - 1) / MOST_SCENE_FRAMES;
    for (int i = 0; i < count; i++) {
        if (i % stride && i != count - 1 && i != frames_top(frames))
            continue;
        double *x = frames_geometry(frames, i);
        if (last)
            superpose_if_free(task_potential(&pipeline->task), x, last);
        json_array_append_new(positions, pack_positions(shown, system->movable, x));
        json_array_append_new(energies, json_rounded(frames_kcal(frames, i), 2));
        g_free(last);
        last = x;
    }
    return json_pack("{s:s, s:o, s:o}", "title", title, "frames", positions, "energies", energies);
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

/* From one side of the transition state to the other. */
static Frames *swing_mode(const Task *task, const ReactionStep *step) {
    size_t n = task_dimension(task);
    g_autofree double *ts = frames_geometry(step->states, STATE_TS);
    Frames *swing = frames_new(task_potential(task), ts);
    for (int i = 0; i < MODE_FRAMES; i++) {
        g_autofree double *x = vector_copy(n, ts);
        vector_add(n, x, -cos(G_PI * i / (MODE_FRAMES - 1)), step->mode);
        frames_add(swing, x, NAN);
    }
    return swing;
}

static void add_step_scenes(const Pipeline *pipeline, const AtomSet *shown,
                            const ReactionStep *step, json_t *scenes) {
    if (!step || !step->irc)
        return;
    g_autoptr(Frames) swing = swing_mode(&pipeline->task, step);
    g_autofree char *path_title = g_strconcat(step->tag, " reaction path (IRC)", NULL);
    g_autofree char *mode_title = g_strconcat(step->tag, " imaginary mode", NULL);
    json_array_append_new(scenes, describe_scene(pipeline, shown, path_title, step->irc));
    json_array_append_new(scenes, describe_scene(pipeline, shown, mode_title, swing));
}

static json_t *describe_scenes(const Pipeline *pipeline, const AtomSet *shown) {
    const PipelineResult *result = pipeline->result;
    json_t *scenes = json_array();
    for (guint i = 0; i < result->steps->len; i++) {
        const ReactionStep *step = result->steps->pdata[i];
        add_step_scenes(pipeline, shown, step->refined, scenes);
        add_step_scenes(pipeline, shown, step, scenes);
    }
    if (result->path.whole)
        json_array_append_new(
            scenes, describe_scene(pipeline, shown, "minimum-energy path", result->path.whole));
    return scenes;
}

static json_t *embed_images(const GPtrArray *paths, Error *error) {
    json_auto_t *images = json_array();
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GString) png = file_read(paths->pdata[i], error);
        if (!png)
            return NULL;
        g_autofree char *text = g_base64_encode((const guchar *)png->str, png->len);
        json_array_append_new(images, json_string(text));
    }
    return json_incref(images);
}

bool report_page(const Pipeline *pipeline, json_t *summary, const GPtrArray *images, Error *error) {
    const Task *task = &pipeline->task;
    const System *system = task_system(task);
    g_autoptr(AtomSet) shown = shown_atoms(system, pipeline->x);
    g_autofree char *path = task_path(task, "report.html");
    json_t *embedded = embed_images(images, error);
    if (!embedded)
        return false;
    json_t *data = json_pack(
        "{s:O, s:o, s:o, s:o, s:o, s:o, s:o}", "summary", summary, "warnings",
        json_text_array(task->log->warnings), "images", embedded, "atoms",
        describe_atoms(system, shown), "positions", pack_positions(shown, NULL, pipeline->x),
        "bonds", describe_bonds(system, shown), "scenes", describe_scenes(pipeline, shown));
    if (!page_write_framed(path, "report.html", "report.js", data, error))
        return false;
    task_list_file(task, "report.html");
    log_line(task->log, LOG_MILESTONE, "Report: %s", path);
    return true;
}
