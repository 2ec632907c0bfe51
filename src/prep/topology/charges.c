/* The charge of each residue of a cluster: from -l, its hydrogens, its definition or the pH. */
#include "prep/topology/cluster.h"

#include "chem/element.h"
#include "chem/residue.h"
#include "prep/protons.h"
#include "prep/states.h"

#include <string.h>

#define BY_OPTION "--ligand-charge"

enum { DOUBTFUL_HYDROGENS = 2, HIGHEST_STATE = 8, MOST_METALS_TO_GUESS = 4 };

typedef struct {
    Build *build;
    Cluster *cluster;
    Member *member;
    AtomLabel label;
    const double *asked; /* its charge, or NULL */
    int n_metals;
} Subject;

#define EACH_ATOM(atom, s)                                                                         \
    for (MoleculeAtom * (atom) = (s)->cluster->molecule.atoms;                                     \
         (atom) < (s)->cluster->molecule.atoms + (s)->cluster->molecule.n_atoms; (atom)++)         \
        if ((atom)->residue == (s)->member->residue)

static int formal_charge(const Subject *s) {
    int sum = 0;
    EACH_ATOM(atom, s) {
        sum += atom->formal;
    }
    return sum;
}

static void settle(MoleculeAtom *atom, int hydrogens) {
    atom->formal += hydrogens - atom->hydrogens;
    atom->hydrogens = hydrogens;
    atom->settled = true;
}

static bool is_side_chain_state(const Subject *s) {
    int residue = s->member->residue;
    return (s->build->residues[residue].is_standard &&
            !build_side_chain_is_linked(s->build, residue)) ||
           words_contain("OH", member_atom(s->build, s->member)->residue_name);
}

static void apply_state(const Subject *s) {
    const State *state = state_find(member_atom(s->build, s->member)->residue_name);
    for (int i = 0; state && is_side_chain_state(s) && i < 2 && state->atoms[i]; i++)
        EACH_ATOM(atom, s) {
            if (words_contain(state->atoms[i], atom->atom.name))
                settle(atom, MAX(state->hydrogens[i], atom->given));
        }
}

/* A strained molecule may only seem to lack a hydrogen or two. */
static bool take_as_given(const Subject *s, Error *error) {
    const char *first = NULL;
    int n_missing = 0;
    int n_given = 0;
    EACH_ATOM(atom, s) {
        n_given += atom->given;
        if (atom->atom.number != CARBON && !atom->settled && atom->source >= 0) {
            settle(atom, atom->given);
        } else if (atom->atom.number == CARBON && atom->hydrogens != atom->given) {
            first = first ? first : atom->atom.name;
            n_missing += MAX(atom->hydrogens - atom->given, 0);
            atom->hydrogens = atom->given;
            s->cluster->orders_doubtful = true;
        }
    }
    if (n_missing > DOUBTFUL_HYDROGENS || (n_missing && !n_given))
        return fail(error, ERROR_INPUT, "pass --add-h, or give it its hydrogens yourself",
                    "%s lacks %d hydrogens on carbon, the first on %s", s->label.text, n_missing,
                    first);
    if (n_missing)
        log_warning(s->build->log, "%s of %s seems to lack a hydrogen", first, s->label.text);
    return true;
}

/* Its hydrogens do not tell a carbocation from a carbanion, nor NO+ from NO-. */
static void impose_charge(const Subject *s) {
    int change = (int)*s->asked - formal_charge(s);
    if (change && !s->cluster->orders_doubtful)
        log_warning(s->build->log, "%s gets the charge %g, though its hydrogens imply %d",
                    s->label.text, *s->asked, formal_charge(s));
    s->cluster->orders_doubtful |= change != 0;
    EACH_ATOM(atom, s) {
        atom->formal += change;
        change = 0;
    }
}

/* A residue that has none of its hydrogens gets them as tleap would give them to a standard one. */
static bool hydrogens_are_given(const Subject *s) {
    int n_given = 0;
    EACH_ATOM(atom, s) {
        n_given += atom->given;
    }
    return (!s->build->options->add_hydrogens || s->member->multiplicity > 1) &&
           (n_given || !s->build->residues[s->member->residue].is_standard);
}

static bool choose_protons(const Subject *s, Error *error) {
    const double *asked = s->n_metals ? NULL : s->asked;
    if (hydrogens_are_given(s)) {
        s->member->charge_from = "hydrogens";
        if (!take_as_given(s, error))
            return false;
        if (asked)
            impose_charge(s);
        return true;
    }
    bool stated = json_is_true(json_object_get(s->member->definition, "states_protons"));
    EACH_ATOM(atom, s) {
        stated &= atom->given <= atom->hydrogens;
    }
    s->member->charge_from = "--ligand";
    if (stated && (!asked || *asked == formal_charge(s)))
        return true;
    int charge = asked ? (int)*asked : 0;
    ProtonChoice choice = {0};
    ProtonOptions options = {s->build->options->ph, asked ? &charge : NULL};
    if (!protons_choose(&s->cluster->molecule, s->member->residue, &options, &choice))
        return fail(
            error, ERROR_INPUT,
            "correct --ligand-charge, define it with --ligand, or give it its hydrogens yourself",
            "no choice of hydrogens gives %s the charge %d", s->label.text, charge);
    s->member->charge_from = choice.by_ph ? "pH" : "hydrogens";
    if (choice.is_doubtful && !s->n_metals && !s->build->residues[s->member->residue].is_standard)
        log_warning(s->build->log,
                    "%s has a group whose pKa is near the pH, and got the charge %d; "
                    "--ligand-charge sets another",
                    member_atom(s->build, s->member)->residue_name, formal_charge(s));
    return true;
}

/* In a cofactor, -l changes the metals' oxidation state, which they share. */
static bool oxidise_metals(const Subject *s, Error *error) {
    if (!s->asked && s->n_metals > MOST_METALS_TO_GUESS)
        return fail(error, ERROR_USAGE,
                    "give the charge of the whole residue with --ligand-charge, or leave it out "
                    "with --drop",
                    "%s has %d metals, whose oxidation states cannot be guessed", s->label.text,
                    s->n_metals);
    int usual = build_usual_metal_charge(s->build, s->member->residue);
    int total = s->asked ? (int)*s->asked - formal_charge(s) : usual;
    if (total < 0 || total > HIGHEST_STATE * s->n_metals)
        return fail(error, ERROR_USAGE, "give the charge of the whole residue, with its metals",
                    "the charge %g leaves %d to the metals of %s", s->asked ? *s->asked : 0, total,
                    s->label.text);
    int left = total;
    EACH_ATOM(atom, s) {
        if (!element_is_metal(atom->atom.number))
            continue;
        s->build->oxidation[atom->source] = (double)total / s->n_metals;
        atom->formal = left;
        left = 0;
    }
    if (!s->asked)
        s->member->charge_from = "usual oxidation state";
    return true;
}

static bool is_ligand(const Build *build, int residue) {
    return build->residues[residue].lacks_template && !build->residues[residue].is_standard &&
           !build_is_ion(build, residue);
}

static bool is_in_chain(const Build *build, int residue) {
    return build_has_backbone(build, residue) &&
           !(build_starts_chain(build, residue) && build_ends_chain(build, residue));
}

static bool read_options(Subject *s, GHashTable *multiplicities, Error *error) {
    const Build *build = s->build;
    const char *name = member_atom(build, s->member)->residue_name;
    if (!is_ligand(build, s->member->residue))
        return true;
    const double *multiplicity = residue_map_get(multiplicities, name);
    s->asked = residue_map_get(build->charges, name);
    if (build->total_charge && !is_in_chain(build, s->member->residue)) {
        s->asked = build->total_charge;
        for (int r = 0; r < build->n_residues; r++)
            if (r != s->member->residue && is_ligand(build, r) && !is_in_chain(build, r))
                return fail(error, ERROR_USAGE, "write a map such as GPP:-3,SAM:1",
                            "--ligand-charge is one number, but there are several ligands");
    }
    s->member->multiplicity = multiplicity ? (int)*multiplicity : 1;
    return ((!s->asked || *s->asked == round(*s->asked)) && s->member->multiplicity > 0 &&
            (!multiplicity || *multiplicity == s->member->multiplicity)) ||
           fail(error, ERROR_USAGE, "give whole numbers, and a multiplicity of 1 or more",
                "%s has no valid charge or multiplicity", name);
}

/* Only a definition can say that a molecule is a radical, as nitric oxide is. */
static bool check_parity(const Subject *s, bool is_asked, Error *error) {
    const Molecule *molecule = &s->cluster->molecule;
    int n_electrons = -formal_charge(s);
    EACH_ATOM(atom, s) {
        n_electrons += atom->atom.number + atom->hydrogens;
        for (int i = 0; i < atom->n_bonds; i++)
            n_electrons +=
                molecule->atoms[atom->partners[i]].residue != atom->residue ? atom->orders[i] : 0;
    }
    if (!is_asked && s->member->definition && !s->cluster->orders_doubtful)
        s->member->multiplicity += n_electrons % 2;
    if ((n_electrons + s->member->multiplicity) % 2 == 0)
        return fail(
            error, ERROR_INPUT,
            "correct --ligand-charge or --ligand-mult, or pass --add-h if hydrogens are missing",
            "%s with charge %d has %d electrons, and cannot have multiplicity %d", s->label.text,
            formal_charge(s), n_electrons, s->member->multiplicity);
    if (s->member->multiplicity > 1) /* sqm has only singlets */
        log_warning(s->build->log, "%s gets the AM1-BCC charges of its %s",
                    member_atom(s->build, s->member)->residue_name,
                    n_electrons % 2 ? "anion, less one electron spread over its atoms" : "singlet");
    return true;
}

/* Pockets count charges by name, so a bonded side chain gets that of the state with its charge. */
static void name_bonded_state(const Subject *s) {
    const State *usual = state_usual(member_atom(s->build, s->member)->residue_name);
    int charge = 0;
    EACH_ATOM(atom, s) {
        charge += words_contain("N O OXT", atom->atom.name) ? 0 : atom->formal;
    }
    if (!usual || !s->build->residues[s->member->residue].is_standard || is_side_chain_state(s))
        return;
    Span names = span_of("ASP ASH GLU GLH HIS HIP LYS LYN ARG ARN");
    for (Span word = span_next_word(&names); word.length; word = span_next_word(&names)) {
        char name[4];
        int by_name = 0;
        span_copy(word, name, sizeof name);
        residue_classify(name, &by_name);
        if (state_usual(name) == usual && by_name == charge)
            build_rename(s->build, s->member->residue, name);
    }
}

static bool charge_member(Subject *s, GHashTable *multiplicities, Error *error) {
    BuildResidue *residue = &s->build->residues[s->member->residue];
    if (build_is_ion(s->build, s->member->residue)) {
        s->build->oxidation[residue->start] = s->cluster->molecule.atoms->formal = residue->charge;
        return true;
    }
    EACH_ATOM(atom, s) {
        s->n_metals += element_is_metal(atom->atom.number);
    }
    apply_state(s);
    if (!read_options(s, multiplicities, error) || !choose_protons(s, error) ||
        !(s->n_metals ? oxidise_metals(s, error)
                      : check_parity(s, s->member->multiplicity > 1, error)))
        return false;
    s->member->charge_from = s->asked ? BY_OPTION : s->member->charge_from;
    residue->charge = formal_charge(s);
    name_bonded_state(s);
    return true;
}

static void add_given_hydrogens(const Build *build, Molecule *molecule, int parent) {
    const BuildResidue *residue = &build->residues[molecule->atoms[parent].residue];
    for (int i = residue->start; molecule->atoms[parent].given && i < residue->end; i++) {
        if (build->parent[i] != molecule->atoms[parent].source || build->dropped[i])
            continue;
        MoleculeAtom hydrogen = {build->structure->atoms[i], vec_at(build->structure->x, i), i,
                                 .residue = build->residue_of[i]};
        molecule_set_order(molecule, parent, molecule_add(molecule, hydrogen), 1);
        molecule->atoms[parent].hydrogens = MAX(molecule->atoms[parent].hydrogens - 1, 0);
    }
}

bool cluster_assign_charges(Build *build, Cluster *cluster, GHashTable *multiplicities,
                            Error *error) {
    Molecule *molecule = &cluster->molecule;
    EACH_MEMBER(member, cluster) {
        Subject subject = {build, cluster, member, residue_label(member_atom(build, member)),
                           NULL,  0};
        if (!charge_member(&subject, multiplicities, error))
            return false;
    }
    molecule_cancel_charges(molecule);
    for (int atom = 0, n = molecule->n_atoms; atom < n; atom++)
        if (molecule->atoms[atom].residue >= 0)
            add_given_hydrogens(build, molecule, atom);
    molecule_place_hydrogens(molecule);
    return true;
}
