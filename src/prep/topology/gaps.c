/* The ends of a gap in a chain are no termini, so they get the neutral caps NME and ACE. Where one
 * residue is missing, those would lie on each other, and a glycine closes the gap. */
#include "prep/topology/steps.h"

#include "chem/element.h"
#include "chem/residue.h"

#include <string.h>

#define DEGREE (G_PI / 180)
#define STRETCHED_BOND (3.0 * BOHR_PER_ANGSTROM) /* from C to the next N */
#define ONE_RESIDUE (5.2 * BOHR_PER_ANGSTROM)

enum { MOST_ADDED = 5 }; /* atoms to a gap */

typedef struct {
    int start, end, n, ca, c, o;
} Backbone;

typedef struct {
    const Structure *given;
    Structure *out;
    bool *added;
    Examples capped, closed;
} Gaps;

static Backbone backbone_at(const Structure *structure, int start) {
    int end = structure_residue_end(structure, start);
    return (Backbone){start,
                      end,
                      structure_find(structure, start, end, "N"),
                      structure_find(structure, start, end, "CA"),
                      structure_find(structure, start, end, "C"),
                      structure_find(structure, start, end, "O")};
}

/* At `length` (angstrom) from c, with the angle b-c-new and the torsion a-b-c-new in degrees. */
static Vec place(Vec a, Vec b, Vec c, double length, double angle, double torsion) {
    Vec axis = vec_unit(vec_sub(c, b));
    Vec normal = vec_cross(vec_sub(b, a), axis);
    normal = vec_unit(vec_norm(normal) > 1e-3 ? normal : vec_any_normal(axis));
    Vec side = vec_add(vec_scale(cos(torsion * DEGREE), vec_cross(normal, axis)),
                       vec_scale(sin(torsion * DEGREE), normal));
    Vec bond = vec_add(vec_scale(-cos(angle * DEGREE), axis), vec_scale(sin(angle * DEGREE), side));
    return vec_add(c, vec_scale(length * BOHR_PER_ANGSTROM, bond));
}

static int number_of(const Atom *atom) {
    int number = 0;
    span_to_int(span_of(atom->residue_number), &number);
    return number;
}

/* It takes the number `step` from its neighbour's, or that one's own if the next is taken. */
static Atom new_residue(const Atom *neighbour, const char *name, int step, bool has_room) {
    Atom atom = *neighbour;
    g_strlcpy(atom.residue_name, name, sizeof atom.residue_name);
    if (has_room)
        g_snprintf(atom.residue_number, sizeof atom.residue_number, "%d", number_of(&atom) + step);
    g_strlcpy(atom.insertion, has_room ? "" : step > 0 ? "Y" : "Z", sizeof atom.insertion);
    atom.ends_chain = atom.starts_residue = atom.hetero = false;
    return atom;
}

static void add_atom(Gaps *gaps, Atom atom, const char *name, Vec position) {
    g_strlcpy(atom.name, name, sizeof atom.name);
    atom.number = element_by_symbol(span_slice(span_of(name), 0, 1));
    gaps->added[gaps->out->n_atoms] = true;
    structure_append(gaps->out, &atom, position);
}

/* The next residue's N and alpha carbon. */
static void continue_chain(const double *x, Backbone last, Vec next[2]) {
    next[0] = place(vec_at(x, last.o < 0 ? last.n : last.o), vec_at(x, last.ca), vec_at(x, last.c),
                    1.335, 116.6, last.o < 0 ? 140 : 180);
    next[1] = place(vec_at(x, last.ca), vec_at(x, last.c), next[0], 1.45, 121.9, 180);
}

/* The previous residue's C, O and alpha carbon. A proline's ring, or a hydrogen, fixes phi. */
static void precede_chain(const Structure *given, Backbone first, double phi, Vec before[3]) {
    Vec n = vec_at(given->x, first.n);
    Vec ca = vec_at(given->x, first.ca);
    int guide = first.c;
    for (int i = first.start; i < first.end; i++)
        if (i != first.n && i != first.ca &&
            atom_distance(given->x, i, first.n) < 1.7 * BOHR_PER_ANGSTROM)
            guide = i;
    before[0] = place(vec_at(given->x, guide), ca, n, 1.335, 121.9, guide == first.c ? phi : 180);
    before[1] = place(ca, n, before[0], 1.23, 122.9, 0);
    before[2] = place(ca, n, before[0], 1.52, 116.6, 180);
}

static void close_with_glycine(Gaps *gaps, Backbone last, Backbone first, Atom atom) {
    Vec next[2];
    Vec before[3];
    double best = 0;
    double least = INFINITY;
    continue_chain(gaps->given->x, last, next);
    for (int phi = 0; phi < 360; phi += 10) {
        precede_chain(gaps->given, first, phi, before);
        double miss = vec_norm(vec_sub(before[2], next[1]));
        best = miss < least ? phi : best;
        least = fmin(least, miss);
    }
    precede_chain(gaps->given, first, best, before);
    add_atom(gaps, atom, "N", next[0]);
    add_atom(gaps, atom, "CA", vec_scale(0.5, vec_add(next[1], before[2])));
    add_atom(gaps, atom, "C", before[0]);
    add_atom(gaps, atom, "O", before[1]);
}

static void add_caps(Gaps *gaps, Backbone last, Backbone first, bool has_room) {
    Vec next[2];
    Vec before[3];
    continue_chain(gaps->given->x, last, next);
    precede_chain(gaps->given, first, -80, before);
    Atom amide = new_residue(&gaps->given->atoms[last.c], "NME", 1, has_room);
    Atom acetyl = new_residue(&gaps->given->atoms[first.n], "ACE", -1, has_room);
    add_atom(gaps, amide, "N", next[0]);
    amide.ends_chain = true;
    add_atom(gaps, amide, "C", next[1]);
    add_atom(gaps, acetyl, "CH3", before[2]);
    add_atom(gaps, acetyl, "C", before[0]);
    add_atom(gaps, acetyl, "O", before[1]);
}

/* A residue that has OXT is a terminus, and so is one before numbers that start again. */
static bool is_gap(const Structure *given, Backbone last, Backbone first) {
    const Atom *a = &given->atoms[last.end - 1];
    const Atom *b = &given->atoms[first.start];
    int charge = 0;
    bool polymer = (!a->hetero || residue_classify(a->residue_name, &charge)) &&
                   (!b->hetero ||
                    (first.end < given->n_atoms && residues_linked(given, first.start, first.end)));
    return a->ends_chain && polymer && strcmp(a->chain, b->chain) == 0 &&
           strcmp(a->segment, b->segment) == 0 && number_of(b) >= number_of(a) &&
           MIN(MIN(last.n, last.ca), last.c) >= 0 && MIN(MIN(first.n, first.ca), first.c) >= 0 &&
           structure_find(given, last.start, last.end, "OXT") < 0 &&
           !residues_linked(given, last.start, first.start);
}

/* Hydrogens that make a gap's end an ammonium group go, with its charge. */
static void append_residue(Gaps *gaps, Backbone residue, bool after_gap) {
    const Structure *given = gaps->given;
    int n_protons = 0;
    g_autofree bool *on_nitrogen = g_new0(bool, residue.end - residue.start);
    for (int i = residue.start; after_gap && i < residue.end; i++)
        n_protons += on_nitrogen[i - residue.start] =
            given->atoms[i].number == HYDROGEN &&
            atom_distance(given->x, i, residue.n) < 1.3 * BOHR_PER_ANGSTROM;
    for (int i = residue.start; i < residue.end; i++)
        if (n_protons < 2 || !on_nitrogen[i - residue.start])
            structure_append_range(gaps->out, given, i, i + 1);
    gaps->out->atoms[gaps->out->n_atoms - 1].ends_chain = given->atoms[residue.end - 1].ends_chain;
}

static void fill(Gaps *gaps, Backbone last, Backbone first) {
    const Atom *atom = &gaps->given->atoms[last.c];
    int n_missing = number_of(&gaps->given->atoms[first.n]) - number_of(atom) - 1;
    double width = atom_distance(gaps->given->x, last.c, first.n);
    gaps->out->atoms[gaps->out->n_atoms - 1].ends_chain = false;
    if (width < STRETCHED_BOND && n_missing < 1)
        return;
    bool closes = width < ONE_RESIDUE && n_missing <= 1;
    examples_add(closes ? &gaps->closed : &gaps->capped, "%s", residue_label(atom).text);
    if (closes)
        close_with_glycine(gaps, last, first, new_residue(atom, "GLY", 1, n_missing == 1));
    else
        add_caps(gaps, last, first, n_missing > 1);
}

bool *build_cap_gaps(Build *build) {
    const Structure *given = build->structure;
    int n_residues = 0;
    g_autofree int *starts = structure_residue_starts(given, &n_residues);
    int room = given->n_atoms + MOST_ADDED * n_residues;
    Gaps gaps = {.given = given, .out = structure_with_room(room), .added = g_new0(bool, room)};
    for (int r = 0; r < n_residues; r++) {
        Backbone residue = backbone_at(given, starts[r]);
        Backbone last = backbone_at(given, starts[MAX(r - 1, 0)]);
        bool after_gap = r && build->options->end_chains_at_gaps && is_gap(given, last, residue);
        if (after_gap)
            fill(&gaps, last, residue);
        append_residue(&gaps, residue, after_gap);
    }
    if (gaps.capped.count)
        log_warning(build->log,
                    "the chain has a gap, whose ends are capped with NME and ACE, after %s",
                    gaps.capped.text);
    if (gaps.closed.count)
        log_warning(build->log,
                    "the chain has a gap of one residue, which a glycine closes, after %s",
                    gaps.closed.text);
    build_replace_structure(build, gaps.out);
    return gaps.added;
}
