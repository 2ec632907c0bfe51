#include "report/viewer/viewer.h"

#include "chem/element.h"
#include "chem/residue.h"
#include "math/superposition.h"
#include "report/plot/page.h"
#include "report/viewer/active_site.h"
#include "workflow/bond_changes.h"

#define CARTOON_RADIUS (60.0 * BOHR_PER_ANGSTROM)

enum { MOST_FRAMES = 48, N_LEADING = 8 };

typedef struct {
    const Task *task;
    const System *system;
    const bool *core;
    const AtomSet *shown;
    const double *x; /* the positions that the page has in full; frames are given as shifts */
    const double *effects;
} View;

static void scene_free(void *pointer) {
    Scene *scene = pointer;
    g_free(scene->title);
    frames_free(scene->frames);
    g_array_unref(scene->marks);
    g_array_unref(scene->bonds);
    json_decref(scene->profile);
    g_free(scene);
}

GPtrArray *scenes_new(void) {
    return g_ptr_array_new_with_free_func(scene_free);
}

Scene *scenes_add(GPtrArray *scenes, char *title, Frames *frames, GArray *bonds) {
    Scene *scene = g_new(Scene, 1);
    *scene = (Scene){title, frames, g_array_new(FALSE, FALSE, sizeof(SceneMark)),
                     bonds ? bonds : g_array_new(FALSE, FALSE, sizeof(BondChange)), NULL};
    g_ptr_array_add(scenes, scene);
    return scene;
}

void scene_mark(Scene *scene, int frame, const char *label, bool is_top) {
    g_array_append_vals(scene->marks, &(SceneMark){frame, label, is_top}, 1);
}

static const SceneMark *mark_at(const Scene *scene, int frame) {
    for (guint i = 0; i < scene->marks->len; i++)
        if (g_array_index(scene->marks, SceneMark, i).frame == frame)
            return &g_array_index(scene->marks, SceneMark, i);
    return NULL;
}

static bool is_kept(const Scene *scene, int frame) {
    int count = frames_count(scene->frames);
    int stride = (count + MOST_FRAMES - 1) / MOST_FRAMES;
    return frame % stride == 0 || frame == count - 1 || mark_at(scene, frame);
}

/* Whole thousandths of an ångström keep the page small. */
static json_int_t milliangstrom(double bohr) {
    return llround(1000 * ANGSTROM_PER_BOHR * bohr);
}

static void append_position(json_t *list, const double *x, int atom, const double *origin) {
    for (size_t i = 3 * (size_t)atom; i < 3 * (size_t)atom + 3; i++)
        json_array_append_new(
            list, json_integer(milliangstrom(x[i]) - (origin ? milliangstrom(origin[i]) : 0)));
}

/* Unless frozen atoms hold it, a molecule drifts and turns from frame to frame. */
static void steady(const View *view, double *x, const double *target) {
    int n_atoms = view->system->structure->n_atoms;
    g_autoptr(AtomSet) core = atom_set_new(n_atoms, view->core, view->core);
    if (!view->system->n_frozen)
        placement_apply(superpose(x, target, core->atoms, core->size), n_atoms, x);
}

static json_t *describe_pair(const View *view, int a, int b) {
    return json_pack("[ii]", view->shown->slot[a], view->shown->slot[b]);
}

static json_t *describe_frame(const View *view, const double *x, const SceneMark *mark) {
    g_autoptr(GArray) contacts = site_contacts(view->system, view->core, x);
    json_t *shifts = json_array();
    json_t *pairs = json_array();
    for (int i = 0; i < view->shown->size; i++)
        if (view->system->movable[view->shown->atoms[i]])
            append_position(shifts, x, view->shown->atoms[i], view->x);
    for (guint i = 0; i < contacts->len; i++) {
        Edge contact = g_array_index(contacts, Edge, i);
        json_array_append_new(pairs, describe_pair(view, contact.a, contact.b));
    }
    return json_pack("{s:o, s:o, s:s*, s:b}", "shifts", shifts, "contacts", pairs, "mark",
                     mark ? mark->label : NULL, "is_top", mark && mark->is_top);
}

/* Over the length of the path that the core's atoms take. */
static json_t *profile_of_frames(const View *view, const Frames *frames) {
    if (frames_count(frames) < 2 || isnan(frames_energy(frames, 0)))
        return NULL;
    g_autofree double *last = frames_geometry(frames, 0);
    json_t *lengths = json_array();
    json_t *energies = json_array();
    double length = 0;
    for (int i = 0; i < frames_count(frames); i++) {
        double *x = frames_geometry(frames, i);
        double square = 0;
        steady(view, x, last);
        for (size_t k = 0; k < task_dimension(view->task); k++)
            square += view->core[k / 3] ? (x[k] - last[k]) * (x[k] - last[k]) : 0;
        length += sqrt(square) * ANGSTROM_PER_BOHR;
        json_array_append_new(lengths, json_rounded(length, 3));
        json_array_append_new(energies, json_rounded(frames_kcal(frames, i), 4));
        g_free(last);
        last = x;
    }
    return json_pack("{s:s, s:s, s:O, s:o, s:o}", "x_label", "Distance along the path (Å)",
                     "y_label", "ΔE (kcal/mol)", "places", lengths, "x", lengths, "y", energies);
}

static json_t *describe_changes(const View *view, const GArray *bonds) {
    json_t *list = json_array();
    for (guint i = 0; i < bonds->len; i++) {
        const BondChange *bond = &g_array_index(bonds, BondChange, i);
        json_array_append_new(
            list, json_pack("{s:o, s:o}", "atoms", describe_pair(view, bond->a, bond->b), "bonded",
                            json_rounded(fmin(bond->before, bond->after) * ANGSTROM_PER_BOHR, 3)));
    }
    return list;
}

static json_t *describe_scene(const View *view, const Scene *scene) {
    g_autofree double *last = NULL;
    json_t *frames = json_array();
    for (int i = 0; i < frames_count(scene->frames); i++) {
        if (!is_kept(scene, i))
            continue;
        double *x = frames_geometry(scene->frames, i);
        steady(view, x, last ? last : view->x);
        json_t *frame = describe_frame(view, x, mark_at(scene, i));
        json_object_set_new(frame, "index", json_integer(i));
        json_array_append_new(frames, frame);
        g_free(last);
        last = x;
    }
    return json_pack("{s:s, s:o, s:o, s:o?}", "title", scene->title, "frames", frames, "changes",
                     describe_changes(view, scene->bonds), "profile",
                     scene->profile ? json_incref(scene->profile)
                                    : profile_of_frames(view, scene->frames));
}

/* Of the residue that holds the atom, and NULL without one. */
static json_t *describe_effect(const View *view, int atom) {
    const Structure *structure = view->system->structure;
    int start = atom;
    while (view->effects && start > 0 && structure_residue_end(structure, start - 1) > atom)
        start--;
    return view->effects && !isnan(view->effects[start]) ? json_rounded(view->effects[start], 3)
                                                         : NULL;
}

static json_t *describe_atom(const View *view, int atom, size_t residue) {
    int number = view->system->numbers[atom];
    json_t *position = json_array();
    append_position(position, view->x, atom, NULL);
    return json_pack(
        "[s o I b b o o]", element_symbol(number),
        json_text(site_atom_name(view->system, atom).text), (json_int_t)residue, view->core[atom],
        view->system->movable[atom],
        /* A metal's bonds are among the contacts. */
        json_rounded(element_is_metal(number) ? NAN : element_radius(number) * ANGSTROM_PER_BOHR,
                     2),
        position);
}

static void add_atoms(const View *view, json_t *data) {
    const Structure *structure = view->system->structure;
    json_t *atoms = json_array();
    json_t *residues = json_array();
    for (int i = 0, end = 0; i < view->shown->size; i++) {
        int atom = view->shown->atoms[i];
        const Atom *own = &structure->atoms[atom];
        if (atom >= end) {
            end = structure_residue_end(structure, atom);
            json_array_append_new(
                residues,
                json_pack("{s:o, s:b, s:o*}", "name",
                          json_text(own->name[0] ? residue_label(own).text : NULL), "is_water",
                          atom_is_in_water(own), "effect", describe_effect(view, atom)));
        }
        json_array_append_new(atoms, describe_atom(view, atom, json_array_size(residues) - 1));
    }
    json_object_update_new(data, json_pack("{s:o, s:o}", "atoms", atoms, "residues", residues));
}

/* Those within the QM region change, so the page finds them from distances. */
static json_t *describe_bonds(const View *view) {
    const System *system = view->system;
    const GArray *terms = system->topology ? system->topology->terms[TERM_BOND] : NULL;
    json_t *bonds = json_array();
    for (guint i = 0; terms && i < terms->len; i++) {
        const int *ends = g_array_index(terms, Term, i).atoms;
        if (view->shown->slot[ends[0]] >= 0 && view->shown->slot[ends[1]] >= 0 &&
            !(view->core[ends[0]] && view->core[ends[1]]) &&
            system->numbers[ends[0]] + system->numbers[ends[1]] > 2 * HYDROGEN)
            json_array_append_new(bonds, describe_pair(view, ends[0], ends[1]));
    }
    return bonds;
}

/* The positions of N, CA, C and O, for each residue that has them, and then any effect. */
static json_t *describe_backbone(const View *view) {
    static const char *const names[] = {"N", "CA", "C", "O"};
    const Structure *structure = view->system->structure;
    int centre = 0;
    while (centre + 1 < structure->n_atoms && !view->core[centre])
        centre++;
    json_t *backbone = json_array();
    for (int start = 0, end; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        json_auto_t *positions = json_array();
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
            int atom = structure_find(structure, start, end, names[i]);
            if (atom >= 0 && atom_distance(view->x, atom, centre) < CARTOON_RADIUS)
                append_position(positions, view->x, atom, NULL);
        }
        if (json_array_size(positions) < 3 * G_N_ELEMENTS(names))
            continue;
        json_array_append_new(positions, describe_effect(view, start));
        json_array_append(backbone, positions);
    }
    return backbone;
}

static bool *core_of(const System *system, const Scene *scene) {
    int n_atoms = system->structure->n_atoms;
    bool *core = g_new0(bool, n_atoms);
    if (system->region)
        return memcpy(core, system->in_qm, (size_t)n_atoms);
    bond_changes_mark(scene->bonds, core);
    for (int start = 0, end; start < n_atoms; start = end) {
        end = structure_residue_end(system->structure, start);
        if (memchr(core + start, true, (size_t)(end - start)))
            memset(core + start, true, (size_t)(end - start));
    }
    return core;
}

static void select_leading(const View *view, bool *mask) {
    double bound = INFINITY;
    for (int rank = 0; view->effects && rank < N_LEADING; rank++) {
        int next = -1;
        for (int atom = 0; atom < view->system->structure->n_atoms; atom++)
            if (fabs(view->effects[atom]) < bound &&
                (next < 0 || fabs(view->effects[atom]) > fabs(view->effects[next])))
                next = atom;
        if (next < 0)
            return;
        bound = fabs(view->effects[next]);
        site_select_residue(view->system, view->x, next, mask);
    }
}

static AtomSet *shown_in(const View *view, const GPtrArray *scenes) {
    const System *system = view->system;
    g_autofree bool *mask = g_new0(bool, system->structure->n_atoms);
    for (guint i = 0; i < scenes->len; i++) {
        const Scene *scene = scenes->pdata[i];
        bond_changes_mark(scene->bonds, mask);
        for (int frame = 0; frame < frames_count(scene->frames); frame++) {
            g_autofree double *x =
                is_kept(scene, frame) ? frames_geometry(scene->frames, frame) : NULL;
            if (x)
                site_select(system, view->core, x, mask);
        }
    }
    select_leading(view, mask);
    return atom_set_new(system->structure->n_atoms, mask, mask);
}

static int opening_frame(const Scene *scene) {
    for (guint i = 0; i < scene->marks->len; i++)
        if (g_array_index(scene->marks, SceneMark, i).is_top)
            return g_array_index(scene->marks, SceneMark, i).frame;
    return 0;
}

void viewer_add(GString *page, const Task *task, const GPtrArray *scenes, const double *effects) {
    const System *system = task_system(task);
    const Scene *first = scenes->pdata[0];
    g_autofree bool *core = core_of(system, first);
    g_autofree double *x = frames_geometry(first->frames, opening_frame(first));
    View view = {task, system, core, NULL, x, effects};
    g_autoptr(AtomSet) shown = shown_in(&view, scenes);
    view.shown = shown;
    json_t *list = json_array();
    for (guint i = 0; i < scenes->len; i++)
        json_array_append_new(list, describe_scene(&view, scenes->pdata[i]));
    json_t *data =
        json_pack("{s:b, s:o, s:o, s:o}", "has_qm", system->region != NULL, "bonds",
                  describe_bonds(&view), "backbone", describe_backbone(&view), "scenes", list);
    add_atoms(&view, data);
    page_add_figure(page, "viewer", data);
}
