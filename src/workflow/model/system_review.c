/* The cheap checks: what is no reason to stop, but makes a result that looks right wrong. */
#include "workflow/model/system_steps.h"

#include "base/text.h"
#include "chem/element.h"
#include "chem/hydrogens.h"
#include "chem/region.h"
#include "chem/residue.h"
#include "prep/structures.h"

#include <string.h>

#define CLASH_REACH (1.9 * BOHR_PER_ANGSTROM)

enum { LARGEST_RING = 8, DOUBTFUL_HYDROGENS = 2 };

/* A ligand is judged by its shape, in which a reacting one may seem to lack a hydrogen or two. */
static bool lacks_hydrogens(const System *system, int start, int end) {
    int charge = 0;
    if (residue_classify(system->structure->atoms[start].residue_name, &charge) != RESIDUE_UNKNOWN)
        return residue_lacks_hydrogens(system->structure, start);
    if (!system->in_qm || !memchr(system->in_qm + start, true, (size_t)(end - start)))
        return false;
    g_autoptr(Structure) molecule = structure_slice(system->structure, start, end);
    int first = 0;
    return hydrogens_missing_on_carbon(molecule, &first) > DOUBTFUL_HYDROGENS;
}

int system_review_hydrogens(const System *system, Log *log) {
    const Structure *structure = system->structure;
    Examples bare = {0};
    for (int start = 0, end = 0; structure_has_names(structure) && start < structure->n_atoms;
         start = end) {
        end = structure_residue_end(structure, start);
        if (lacks_hydrogens(system, start, end))
            examples_add(&bare, "%s", residue_label(&structure->atoms[start]).text);
    }
    if (bare.count)
        log_warning(log, "hydrogens are missing from %s; `mlmm mm-parm --add-h` adds them",
                    bare.text);
    return bare.count;
}

/* In bohr; well below the shortest hydrogen bond and the shortest bond to a metal. */
static double closest_approach(int a, int b) {
    if (a == HYDROGEN || b == HYDROGEN)
        return (a == b ? 1.0 : 1.2) * BOHR_PER_ANGSTROM;
    return element_is_metal(a) || element_is_metal(b) ? 1.5 * BOHR_PER_ANGSTROM : CLASH_REACH;
}

static bool is_clash(const System *system, Edge pair) {
    int a = system->numbers[pair.a];
    int b = system->numbers[pair.b];
    double distance = atom_distance(system->structure->x, pair.a, pair.b);
    if (!a || !b)
        return false;
    /* Bonds may form and break in the QM region, so only what is far too short for one counts. */
    if (!system->topology || (system->in_qm[pair.a] && system->in_qm[pair.b]))
        return distance < 0.6 * (element_radius(a) + element_radius(b));
    return distance < closest_approach(a, b) &&
           !graph_joins(system->topology->excluded, pair.a, pair.b);
}

GArray *system_review_clashes(const System *system, bool frozen_too, Log *log) {
    const Structure *structure = system->structure;
    g_autoptr(GArray) pairs = structure_close_pairs(structure, CLASH_REACH);
    GArray *clashes = g_array_new(FALSE, FALSE, sizeof(Clash));
    Examples named = {0};
    for (guint i = 0; i < pairs->len; i++) {
        Edge pair = g_array_index(pairs, Edge, i);
        if (!(frozen_too || system->movable[pair.a] || system->movable[pair.b]) ||
            !is_clash(system, pair))
            continue;
        Clash clash = {pair, atom_distance(structure->x, pair.a, pair.b)};
        examples_add(&named, "%s with %s at %.2f Å", atom_label(structure, pair.a).text,
                     atom_label(structure, pair.b).text, clash.distance * ANGSTROM_PER_BOHR);
        g_array_append_val(clashes, clash);
    }
    if (named.count)
        log_warning(log, "atoms clash: %s", named.text);
    return clashes;
}

/* Has it fewer neighbours than with single bonds alone? */
static bool is_unsaturated(const System *system, const Graph *bonds, int atom) {
    int number = system->numbers[atom];
    int saturated = number == CARBON ? 4 : number == NITROGEN ? 3 : 2;
    return number != HYDROGEN && graph_degree(bonds, atom) < saturated;
}

const char *const cut_fault_names[N_CUT_FAULTS] = {"polar", "multiple or conjugated", "in a ring"};

static CutReview review_cut(const System *system, const Graph *bonds, const LinkAtom *link) {
    int q1 = system->numbers[link->q1];
    int m1 = system->numbers[link->m1];
    bool open_q1 = is_unsaturated(system, bonds, link->q1);
    bool open_m1 = is_unsaturated(system, bonds, link->m1);
    return (CutReview){
        {[CUT_POLAR] = q1 != CARBON || (m1 != CARBON && m1 != HYDROGEN),
         /* A nitrogen's lone pair is conjugated with its neighbour, as in a peptide bond. */
         [CUT_CONJUGATED] = (open_q1 && (open_m1 || m1 == NITROGEN)) || (open_m1 && q1 == NITROGEN),
         [CUT_IN_RING] = graph_ring_size(bonds, link->q1, link->m1, LARGEST_RING)}};
}

static void warn_of_m1(const System *system, const LinkAtom *link, Log *log) {
    AtomLabel m1 = atom_label(system->structure, link->m1);
    if (system->numbers[link->m1] == HYDROGEN)
        log_warning(log, "%s is in the QM region, but its hydrogen, %s, is not",
                    atom_label(system->structure, link->q1).text, m1.text);
    for (const LinkAtom *other = system->region->links; other < link; other++)
        if (other->m1 == link->m1)
            log_warning(log,
                        "%s is bonded to two QM atoms, so their link atoms clash: add it to the QM "
                        "region",
                        m1.text);
}

CutReview *system_review_cuts(const System *system, LogLevel level, Log *log) {
    const QmRegion *model = system->region;
    g_autoptr(Graph) bonds = model->n_links ? topology_bonds(system->topology) : NULL;
    CutReview *cuts = g_new(CutReview, model->n_links + 1);
    Examples poor = {0};
    for (const LinkAtom *link = model->links; link < model->links + model->n_links; link++) {
        g_autoptr(GString) text = g_string_new("");
        g_string_printf(text, "%s to %s", atom_label(system->structure, link->q1).text,
                        atom_label(system->structure, link->m1).text);
        CutReview review = cuts[link - model->links] = review_cut(system, bonds, link);
        int n_faults = 0;
        for (int fault = 0; fault < N_CUT_FAULTS; fault++)
            if (review.faults[fault])
                g_string_append_printf(text, "%s%s", n_faults++ ? ", " : ": ",
                                       cut_fault_names[fault]);
        log_line(log, level, "Cut bond from %s", text->str);
        if (n_faults)
            examples_add(&poor, "[%s]", text->str);
        warn_of_m1(system, link, log);
    }
    if (poor.count)
        log_warning(log,
                    "a link hydrogen is a good substitute only for a single C-C bond outside "
                    "rings, but the QM region cuts %s",
                    poor.text);
    return cuts;
}

void system_review_coordination(const System *system, const double *x, Log *log) {
    Structure structure = system_at(system, x);
    Examples cut = {0};
    for (int metal = 0; system->region && metal < structure.n_atoms; metal++)
        for (int other = 0; element_is_metal(system->numbers[metal]) && other < structure.n_atoms;
             other++)
            if (region_cuts_coordination(&structure, system->in_qm, metal, other))
                examples_add(&cut, "[%s to %s]", atom_label(&structure, metal).text,
                             atom_label(&structure, other).text);
    if (cut.count)
        log_warning(log,
                    "point charges describe a metal's bonds badly, but the QM region cuts %s: add "
                    "`auto` and the metal's name to --model, with a structure that has these bonds",
                    cut.text);
}
