/* Where a topology's extra points lie. VIRTUAL_SITE_FRAMES, which mdgx writes, says so outright.
 * The frames of the others follow from their owners' bonds, by the rules of sander and pmemd. Water
 * is the exception: its points stretch with it, as OpenMM's virtual sites do, which is the same
 * thing at the water's rest geometry. */
#include "io/parm7_parts.h"

#include "base/text.h"
#include "chem/element.h"
#include "chem/extra_points.h"

#include <string.h>

#define HALF_TETRAHEDRAL (54.735 * G_PI / 180)

enum { FRAME_WIDTH = 6, MOST_PARTNERS = 3, MOST_BONDED_POINTS = 2 };

/* An atom's bonds, in the file's order. The counts go on where the lists are full. */
typedef struct {
    int partners[MOST_PARTNERS]; /* real atoms; those that are not hydrogen first */
    int n_partners, n_hydrogens;
    double to_hydrogen, half_angle; /* at rest, for a water's oxygen */
    int points[MOST_BONDED_POINTS];
    double to_point[MOST_BONDED_POINTS];
    int n_points;
} AtomBonds;

typedef struct {
    const Topology *topology;
    const Atom *atoms;
    AtomBonds *sites;
    int *n_frames; /* by atom: how many place it */
    GArray *points;
} Survey;

static void add_point(Survey *survey, ExtraPoint point) {
    survey->n_frames[point.atom]++;
    g_array_append_val(survey->points, point);
}

/* pmemd's frame types. Lengths are in angstrom, and the other details are shares or radians. */
static ExtraPoint listed_frame(int type, const double *d) {
    double first = d[0] * BOHR_PER_ANGSTROM;
    switch (type) {
    case 4: /* Flex-2 */
        return (ExtraPoint){0, 2, {0}, AXES_PLAIN, {{1}}, {d[0], 0, 0}};
    case 5: /* Flex-3 */
        return (ExtraPoint){0, 3, {0}, AXES_PLAIN, {{1, 0}, {0, 1}}, {d[0], d[1], 0}};
    case 6: /* FD-3 */
        return (ExtraPoint){0, 3, {0}, AXES_SINGLE, {{1 - d[1], d[1]}}, {first, 0, 0}};
    case 7: /* FAD-3 */
        return (ExtraPoint){
            0, 3, {0}, AXES_SQUARE, {{1, 0}, {0, 1}}, {first * cos(d[1]), first * sin(d[1]), 0}};
    case 8: /* Out-3 */
        return (ExtraPoint){
            0, 3, {0}, AXES_PLAIN, {{1, 0}, {0, 1}}, {d[0], d[1], d[2] / BOHR_PER_ANGSTROM}};
    case 9: /* FD-2 */
        return (ExtraPoint){0, 2, {0}, AXES_SINGLE, {{1}}, {first, 0, 0}};
    case 10: /* FD-4 */
        return (ExtraPoint){0,
                            4,
                            {0},
                            AXES_SQUARE,
                            {{-1, d[0], 0}, {-1, 0, d[1]}},
                            {0, 0, d[2] * BOHR_PER_ANGSTROM}};
    default:
        return (ExtraPoint){0};
    }
}

/* A row has the point, four frame atoms and the type. */
static bool read_listed_frames(Sections *sections, Survey *survey) {
    static const char flag[] = "VIRTUAL_SITE_FRAMES";
    size_t count = section_count(sections, flag) / FRAME_WIDTH;
    const int *rows = section_ints(sections, flag, count * FRAME_WIDTH);
    const double *details = section_reals(sections, "VIRTUAL_SITE_FRAME_DETAILS", 3 * count);
    for (size_t i = 0; details && i < count; i++) {
        const int *row = rows + i * FRAME_WIDTH;
        ExtraPoint point = listed_frame(row[FRAME_WIDTH - 1], details + 3 * i);
        if (!point.n_parents)
            return section_fail(sections, flag, "entry %zu has no known frame type", i + 1);
        for (int k = 0; k <= point.n_parents; k++) {
            if (row[k] < 1 || row[k] > survey->topology->n_atoms ||
                (survey->atoms[row[k] - 1].number == 0) != (k == 0))
                return section_fail(sections, flag, "entry %zu is not an extra point on real atoms",
                                    i + 1);
            *(k ? &point.parents[k - 1] : &point.atom) = row[k] - 1;
        }
        add_point(survey, point);
    }
    return !sections_failed(sections);
}

static void note_bond(Survey *survey, int atom, int partner, double length) {
    AtomBonds *site = &survey->sites[atom];
    if (survey->atoms[partner].number) {
        if (site->n_partners < MOST_PARTNERS)
            site->partners[site->n_partners] = partner;
        site->n_partners++;
        if (survey->atoms[partner].number == HYDROGEN) {
            site->n_hydrogens++;
            site->to_hydrogen = length;
        }
    } else if (!survey->n_frames[partner]) {
        if (site->n_points < MOST_BONDED_POINTS) {
            site->points[site->n_points] = partner;
            site->to_point[site->n_points] = length;
        }
        site->n_points++;
    }
}

static void note_bonds(Survey *survey, bool to_hydrogen) {
    const GArray *bonds = survey->topology->terms[TERM_BOND];
    for (guint i = 0; i < bonds->len; i++) {
        const Term *bond = &g_array_index(bonds, Term, i);
        for (int end = 0; end < 2; end++)
            if ((survey->atoms[bond->atoms[1 - end]].number == HYDROGEN) == to_hydrogen)
                note_bond(survey, bond->atoms[end], bond->atoms[1 - end], bond->harmonic.rest);
    }
}

/* A rigid water has a bond between its hydrogens, and a flexible one an angle. */
static void note_water_angles(Survey *survey) {
    const GArray *angles = survey->topology->terms[TERM_ANGLE];
    for (guint i = 0; i < angles->len; i++) {
        const Term *angle = &g_array_index(angles, Term, i);
        if (survey->atoms[angle->atoms[0]].number == HYDROGEN &&
            survey->atoms[angle->atoms[2]].number == HYDROGEN)
            survey->sites[angle->atoms[1]].half_angle = angle->harmonic.rest / 2;
    }
    for (AtomBonds *site = survey->sites; site < survey->sites + survey->topology->n_atoms;
         site++) {
        const AtomBonds *first = &survey->sites[site->partners[0]];
        if (site->n_hydrogens == 2 && first->n_hydrogens == 1)
            site->half_angle = asin(first->to_hydrogen / (2 * site->to_hydrogen));
    }
}

static bool is_water(const Survey *survey, int atom) {
    const AtomBonds *site = &survey->sites[atom];
    return survey->atoms[atom].number == OXYGEN && site->n_partners == 2 &&
           site->n_hydrogens == 2 && site->half_angle > 0 && site->half_angle < G_PI / 2;
}

/* Each of these gives the first point's frame, for a bond of unit length. */

static ExtraPoint water_frame(const AtomBonds *site) {
    double tilt = site->n_points == 2 ? G_PI - HALF_TETRAHEDRAL : 0;
    double along = cos(tilt) / (2 * site->to_hydrogen * cos(site->half_angle));
    double across = sin(tilt) / (site->to_hydrogen * site->to_hydrogen * sin(2 * site->half_angle));
    return (ExtraPoint){0,
                        3,
                        {0, site->partners[0], site->partners[1]},
                        AXES_PLAIN,
                        {{1, 0}, {0, 1}},
                        {along, along, across}};
}

/* One point lies on the bisector. Two complete a tetrahedron, or on sulfur stand upright. */
static ExtraPoint bent_frame(const AtomBonds *site, bool sulfur) {
    double tilt = site->n_hydrogens == 2 ? G_PI : 0;
    if (site->n_points == 2)
        tilt = sulfur ? G_PI / 2 : HALF_TETRAHEDRAL;
    return (ExtraPoint){0,
                        3,
                        {0, site->partners[0], site->partners[1]},
                        AXES_BISECTING,
                        {{1, 0}, {0, 1}},
                        {cos(tilt), 0, sin(tilt)}};
}

/* The arms reach from the oxygen to the middles of its carbon's other two bonds. */
static ExtraPoint carbonyl_frame(const AtomBonds *site, int oxygen, const AtomBonds *carbon) {
    double tilt = site->n_points == 2 ? G_PI / 3 : 0;
    int first = carbon->partners[carbon->partners[0] == oxygen ? 1 : 0];
    int second = carbon->partners[carbon->partners[2] == oxygen ? 1 : 2];
    return (ExtraPoint){0,
                        4,
                        {0, site->partners[0], first, second},
                        AXES_BISECTING,
                        {{0.5, 0.5, 0}, {0.5, 0, 0.5}},
                        {cos(tilt), sin(tilt), 0}};
}

/* Without parents if there is none. Amber places a sigma hole only on an aryl or vinyl halogen, as
 * if that were a carbonyl oxygen; on any other it can only mean the line of the bond. */
static ExtraPoint frame_of(const Survey *survey, int atom) {
    const AtomBonds *site = &survey->sites[atom];
    const AtomBonds *partner = &survey->sites[site->partners[0]];
    const char *type = survey->topology->type_names ? survey->topology->type_names[atom] : "";
    if (is_water(survey, atom))
        return water_frame(site);
    if (site->n_partners == 2)
        return bent_frame(site, strcmp(type, "S") == 0 || strcmp(type, "SH") == 0);
    if (site->n_partners == 1 && partner->n_partners == 3 && !partner->n_hydrogens)
        return carbonyl_frame(site, atom, partner);
    if (site->n_partners == 1 && site->n_points == 1 &&
        words_contain("F Cl Br I", element_symbol(survey->atoms[atom].number)))
        return (ExtraPoint){0, 2, {0, site->partners[0]}, AXES_SINGLE, {{1}}, {-1, 0, 0}};
    return (ExtraPoint){0};
}

/* The second point is the first one's mirror image. */
static void add_bonded_points(Survey *survey, int atom) {
    const AtomBonds *site = &survey->sites[atom];
    ExtraPoint frame = frame_of(survey, atom);
    frame.parents[0] = atom;
    for (int i = 0; frame.n_parents && i < site->n_points; i++) {
        ExtraPoint point = frame;
        point.atom = site->points[i];
        point.place = vec_scale(site->to_point[i], frame.place);
        if (i == 1)
            *(frame.n_parents == 4 ? &point.place.y : &point.place.z) *= -1;
        add_point(survey, point);
    }
}

static bool has_point(const Atom *atoms, const Term *term, TermKind kind) {
    for (int i = 0; i < term_n_atoms(kind); i++)
        if (!atoms[term->atoms[i]].number)
            return true;
    return false;
}

/* Amber drops an extra point's bonded terms. OpenMM keeps the bond of one in water. */
static void drop_terms(const Survey *survey, TermKind kind) {
    GArray *terms = survey->topology->terms[kind];
    guint kept = 0;
    for (guint i = 0; i < terms->len; i++) {
        Term term = g_array_index(terms, Term, i);
        if (!has_point(survey->atoms, &term, kind))
            g_array_index(terms, Term, kept++) = term;
        else if (kind == TERM_BOND &&
                 (is_water(survey, term.atoms[0]) || is_water(survey, term.atoms[1])))
            g_array_append_val(survey->topology->terms[TERM_TETHER], term);
    }
    g_array_set_size(terms, kept);
}

bool parm7_find_extra_points(Parm7 *file) {
    Structure *names = file->topology->names;
    g_autofree AtomBonds *sites = g_new0(AtomBonds, names->n_atoms);
    g_autofree int *n_frames = g_new0(int, names->n_atoms);
    names->extra_points = g_array_new(FALSE, FALSE, sizeof(ExtraPoint));
    Survey survey = {file->topology, names->atoms, sites, n_frames, names->extra_points};
    if (!read_listed_frames(file->sections, &survey))
        return false;
    note_bonds(&survey, false);
    note_bonds(&survey, true);
    note_water_angles(&survey);
    for (int atom = 0; atom < names->n_atoms; atom++)
        if (names->atoms[atom].number && sites[atom].n_points > 0 &&
            sites[atom].n_points <= MOST_BONDED_POINTS)
            add_bonded_points(&survey, atom);
    for (int atom = 0; atom < names->n_atoms; atom++)
        if (!names->atoms[atom].number && n_frames[atom] != 1)
            return fail(file->error, ERROR_INPUT, "give it a frame with the &rule namelist of mdgx",
                        "%s: %s is an extra point that Amber's rules give no single place",
                        file->path, atom_label(names, atom).text);
    for (int kind = 0; kind < TERM_TETHER; kind++)
        drop_terms(&survey, (TermKind)kind);
    return true;
}
