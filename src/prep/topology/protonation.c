/* A side chain's state comes from the first of these that speaks: --states, a name such as HIP, a
 * metal that it binds, its hydrogens, a catalytic triad, and its pKa by PROPKA. */
#include "prep/topology/steps.h"

#include "chem/element.h"
#include "chem/residue.h"
#include "chem/selection.h"
#include "prep/states.h"

#include <string.h>

#define HYDROGEN_BOND (3.4 * BOHR_PER_ANGSTROM)
#define NEAR_SITE (6 * BOHR_PER_ANGSTROM)
#define CLOSE_TO_PH 1.0
#define BY_METAL "metal"
#define BY_TRIAD "triad"
#define BY_HYDROGENS "hydrogens"
/* A triad's histidine titrates near pH 7, and the enzyme works with it neutral. */
#define LOWEST_TRIAD_PH 6.0
#define SULFUR_BOND (3.9 * BOHR_PER_ANGSTROM)
#define BESIDE_ACYL (4.5 * BOHR_PER_ANGSTROM)
#define CARBONYL_BOND (1.32 * BOHR_PER_ANGSTROM)
#define IN_FRONT 0.5 /* the cosine of the widest angle from a lone pair to its partner */

enum { PDB_NUMBERS = 10000, PDB_CHAINS = 26, FEWEST_RIDING = 3 /* histidines */ };

typedef struct {
    const State *state; /* NULL until it is known */
    const char *reason;
    int atoms[2]; /* that bear the protons, or -1 */
    double pka;
    bool titrates;
} Choice;

static const char *name_of(const Build *build, int residue) {
    return build_first_atom(build, residue)->residue_name;
}

/* An alkali or alkaline earth ion takes no proton from a weak acid. */
static bool binds_metal(const Build *build, int atom, const char *family) {
    int metal = atom < 0 ? -1 : build->metal[atom];
    return metal >= 0 && (words_contain("ASP GLU HIS", family) ||
                          !element_is_s_block_metal(build->structure->atoms[metal].number));
}

static const State *state_on_metal(const Build *build, const Choice *choice, const State *usual) {
    bool first = binds_metal(build, choice->atoms[0], usual->family);
    bool second = binds_metal(build, choice->atoms[1], usual->family);
    if ((!first && !second) || words_contain("HOH ARG", usual->family))
        return NULL;
    if (words_contain("HIS", usual->family))
        return state_with(usual->family, !first, !second);
    return state_with(usual->family, MAX(usual->hydrogens[0] - 1, 0), 0);
}

/* Refinement often leaves out the hydrogens on oxygen, sulfur and a histidine's nitrogens. */
static const State *state_by_hydrogens(const Build *build, int residue, const Choice *choice,
                                       const State *usual) {
    int first = build_count_hydrogens(build, choice->atoms[0]);
    int second = build_count_hydrogens(build, choice->atoms[1]);
    bool has_others = build_count_hydrogens(build, build_find(build, residue, "CB"));
    if (words_contain("ASP GLU", usual->family))
        return first + second || has_others ? state_with(usual->family, 0, first + second) : NULL;
    if (words_contain("ARG", usual->family))
        return first == 1 && second == 2 ? state_with(usual->family, 1, 2) : NULL;
    return first + second && !words_contain("HOH", usual->family)
               ? state_with(usual->family, first, second)
               : NULL;
}

static Choice first_choice(const Build *build, int residue, const State *asked) {
    const State *usual = state_usual(name_of(build, residue));
    const State *named = state_find(name_of(build, residue));
    Choice choice = {asked, "--states", {-1, -1}, NAN, false};
    if (!usual || build_is_free_amino_acid(build, residue) ||
        build_side_chain_is_linked(build, residue))
        return choice;
    for (int i = 0; i < 2 && usual->atoms[i]; i++)
        choice.atoms[i] = build_find(build, residue, usual->atoms[i]);
    choice.titrates = true;
    if (asked)
        return choice;
    const State *bound = state_on_metal(build, &choice, usual);
    const State *shown = state_by_hydrogens(build, residue, &choice, usual);
    bool is_named = named && strcmp(named->name, named->family) != 0;
    choice.state = is_named                                             ? named
                   : bound && (build->options->add_hydrogens || !shown) ? bound
                                                                        : shown;
    choice.reason = bound && choice.state == bound ? BY_METAL : is_named ? "name" : BY_HYDROGENS;
    if (bound && choice.state != bound)
        log_warning(build->log, "%s binds a metal, yet is %s by its %s: --states can make it %s",
                    residue_label(build_first_atom(build, residue)).text, choice.state->name,
                    choice.reason, bound->name);
    return choice;
}

/* PROPKA knows the PDB's names, builds its own hydrogens, and takes a TER record for termini. */
static GString *propka_input(const Build *build, Error *error) {
    g_autoptr(Structure) copy = structure_with_room(build->structure->n_atoms);
    for (int i = 0; i < build->structure->n_atoms; i++) {
        int r = build->residue_of[i];
        Atom atom = build->structure->atoms[i];
        const State *usual = state_usual(atom.residue_name);
        bool plain = residue_is_plain_amino_acid(atom.residue_name);
        if (atom.number == HYDROGEN || build->residues[r].fills_gap ||
            words_contain("HOH OH", atom.residue_name) || r >= PDB_NUMBERS * PDB_CHAINS)
            continue;
        if (plain && (usual || words_contain("CYX", atom.residue_name)))
            g_strlcpy(atom.residue_name, usual ? usual->family : "CYS", sizeof atom.residue_name);
        g_snprintf(atom.residue_number, sizeof atom.residue_number, "%d", r % PDB_NUMBERS);
        g_snprintf(atom.chain, sizeof atom.chain, "%c", 'A' + r / PDB_NUMBERS);
        atom.insertion[0] = '\0';
        atom.hetero = !plain || build_is_free_amino_acid(build, r);
        atom.ends_chain = false;
        if (copy->n_atoms && i == build->residues[r].start && build_starts_chain(build, r))
            copy->atoms[copy->n_atoms - 1].ends_chain = true;
        structure_append(copy, &atom, vec_at(build->structure->x, i));
    }
    return pdb_text(copy, error);
}

static bool ask_propka(const Build *build, Choice *choices, Error *error) {
    g_autoptr(GString) pdb = propka_input(build, error);
    g_autoptr(GString) rows =
        pdb ? subprocess_run_worker("pka.py", (const char *[]){NULL}, pdb,
                                    "leave out --add-h, and add hydrogens elsewhere", error)
            : NULL;
    if (!rows) {
        error_prefix(error, "PROPKA: ");
        return false;
    }
    Lines lines = lines_of(rows);
    for (Span line; lines_next(&lines, &line);) {
        Span chain = span_next_word(&line);
        int number = 0;
        if (chain.length != 1 || !span_to_int(span_next_word(&line), &number))
            continue;
        int residue = (chain.data[0] - 'A') * PDB_NUMBERS + number;
        if (residue >= 0 && residue < build->n_residues)
            span_to_double(line, &choices[residue].pka);
    }
    return true;
}

/* 1 for an atom that only accepts hydrogen bonds, and -1 for one that only gives them. */
static double acceptance(const Build *build, int atom) {
    const Atom *own = &build->structure->atoms[atom];
    bool standard = residue_is_plain_amino_acid(own->residue_name);
    if (own->number == NITROGEN)
        return standard && !words_contain("ND1", own->name) &&
                       build_find(build, build->residue_of[atom], "ND1") < 0
                   ? -1
                   : -words_contain("N", own->name);
    if (own->number != OXYGEN)
        return 0;
    if (words_contain("HOH", own->residue_name) || words_contain("OG OG1 OH", own->name))
        return 0.2;
    return standard ? 1 : 0.6;
}

/* How well its neighbours would take a proton on it. */
static double proton_score(const Build *build, int atom) {
    const Structure *structure = build->structure;
    Vec outward = build_outward(build, atom);
    double score = 0;
    for (int other = 0; vec_norm(outward) > 0 && other < structure->n_atoms; other++) {
        Vec bond = vec_between(structure->x, atom, other);
        if (vec_dot(bond, bond) < HYDROGEN_BOND * HYDROGEN_BOND &&
            build->residue_of[other] != build->residue_of[atom])
            score += acceptance(build, other) * (1.2 - vec_norm(bond) / HYDROGEN_BOND) *
                     fmax(vec_dot(vec_unit(outward), vec_unit(bond)) - 0.3, 0);
    }
    return score;
}

static bool faces(const Build *build, int nitrogen, int partner, double reach) {
    Vec bond = vec_between(build->structure->x, nitrogen, partner);
    Vec outward = build_outward(build, nitrogen);
    return vec_norm(bond) < reach &&
           vec_dot(outward, bond) > IN_FRONT * vec_norm(outward) * vec_norm(bond);
}

static bool faces_carboxylate(const Build *build, int nitrogen) {
    for (int r = 0; r < build->n_residues; r++) {
        const State *acid = state_usual(name_of(build, r));
        for (int i = 0; acid && words_contain("ASP GLU", acid->family) && i < 2; i++) {
            int oxygen = build_find(build, r, acid->atoms[i]);
            if (oxygen >= 0 && faces(build, nitrogen, oxygen, HYDROGEN_BOND))
                return true;
        }
    }
    return false;
}

/* The carbon of an ester has three neighbours, and that of a tetrahedral adduct four. */
static bool is_acylated(const Build *build, int atom) {
    for (int i = 0; i < graph_degree(build->bonds, atom); i++) {
        int carbon = graph_neighbours(build->bonds, atom)[i];
        if (build->residue_of[carbon] == build->residue_of[atom] ||
            build->structure->atoms[carbon].number != CARBON ||
            graph_degree(build->bonds, carbon) > 3)
            continue;
        for (int j = 0; j < graph_degree(build->bonds, carbon); j++) {
            int oxygen = graph_neighbours(build->bonds, carbon)[j];
            if (build->structure->atoms[oxygen].number == OXYGEN &&
                atom_distance(build->structure->x, carbon, oxygen) < CARBONYL_BOND)
                return true;
        }
    }
    return false;
}

/* A serine or cysteine that has a proton to give it, or that bears an acyl group. The histidine
 * beside a thiolate or a tetrahedral adduct has taken that proton already. */
static bool faces_nucleophile(const Build *build, const Choice *choices, int nitrogen) {
    for (int r = 0; r < build->n_residues; r++) {
        bool serine = words_contain("SER", name_of(build, r));
        bool cysteine = words_contain("CYS", name_of(build, r));
        int atom = serine || cysteine ? build_find(build, r, serine ? "OG" : "SG") : -1;
        if (atom < 0 || atom_distance(build->structure->x, nitrogen, atom) > BESIDE_ACYL)
            continue;
        bool has_proton = serine || (choices[r].state ? choices[r].state->is_usual
                                                      : !(choices[r].pka <= build->options->ph));
        if (build_side_chain_is_linked(build, r)
                ? is_acylated(build, atom)
                : has_proton && faces(build, nitrogen, atom, serine ? HYDROGEN_BOND : SULFUR_BOND))
            return true;
    }
    return false;
}

/* In a Ser-His-Asp triad and its like, the histidine gives a hydrogen bond to the carboxylate and
 * takes one from the nucleophile. PROPKA counts the carboxylate's charge alone, and protonates it.
 */
static void choose_by_triad(const Build *build, Choice *choices, int residue) {
    Choice *choice = &choices[residue];
    if (!build->options->add_hydrogens || build->options->ph < LOWEST_TRIAD_PH ||
        !words_contain("HIS", name_of(build, residue)) ||
        MIN(choice->atoms[0], choice->atoms[1]) < 0)
        return;
    for (int i = 0; i < 2 && !choice->state; i++)
        if (faces_carboxylate(build, choice->atoms[i]) &&
            faces_nucleophile(build, choices, choice->atoms[1 - i])) {
            choice->state = state_with("HIS", i == 0, i == 1);
            choice->reason = BY_TRIAD;
        }
}

static const State *neutral_histidine(const Build *build, const Choice *choice) {
    bool delta = proton_score(build, choice->atoms[0]) > proton_score(build, choice->atoms[1]);
    return state_with("HIS", delta, !delta);
}

static void choose_by_pka(const Build *build, Choice *choice, const State *usual) {
    bool protonated = choice->pka > build->options->ph;
    bool acid = words_contain("ASP GLU", usual->family);
    choice->reason = isnan(choice->pka) ? "usual" : "pKa";
    choice->state = usual;
    if (words_contain("HIS", usual->family)) {
        choice->state = protonated ? state_find("HIP") : neutral_histidine(build, choice);
    } else if (!isnan(choice->pka)) {
        choice->state = acid ? state_with(usual->family, 0, protonated)
                             : state_with(usual->family, usual->hydrogens[0] - !protonated, 0);
    }
}

/* Amber's acids have their proton on the second oxygen, so the two may have to trade names. */
static void orient_acid(Build *build, Choice *choice) {
    int *atoms = choice->atoms;
    if (MIN(atoms[0], atoms[1]) < 0 || build_count_hydrogens(build, atoms[1]) ||
        !(build_count_hydrogens(build, atoms[0]) || build->metal[atoms[1]] >= 0 ||
          (build->metal[atoms[0]] < 0 &&
           proton_score(build, atoms[0]) > proton_score(build, atoms[1]))))
        return;
    for (int i = 0; i < 2; i++)
        g_strlcpy(build->structure->atoms[atoms[i]].name, choice->state->atoms[1 - i],
                  sizeof build->structure->atoms->name);
    *choice = (Choice){choice->state, choice->reason, {atoms[1], atoms[0]}, choice->pka, true};
}

static void apply(Build *build, int residue, Choice *choice) {
    if (words_contain("ASH GLH", choice->state->name))
        orient_acid(build, choice);
    for (int i = 0; i < 2; i++)
        if (build_count_hydrogens(build, choice->atoms[i]) > choice->state->hydrogens[i])
            build_drop_hydrogens(build, choice->atoms[i]);
    build_rename(build, residue, choice->state->name);
    build->residues[residue].lacks_template |=
        words_contain("OH TYM HIN ARN", choice->state->name) &&
        !build_is_users_template(build, choice->state->name);
}

static bool *find_site(const Build *build) {
    bool *site = g_new0(bool, build->n_residues);
    for (int r = 0; r < build->n_residues; r++)
        site[r] = build_is_free_amino_acid(build, r) ||
                  !(residue_is_plain_amino_acid(name_of(build, r)) ||
                    words_contain("HOH ACE NME NHE MSE NA NA+ K K+ CL CL-", name_of(build, r)));
    return site;
}

static bool is_near(const Build *build, const bool *site, int atom) {
    for (int i = 0; atom >= 0 && i < build->structure->n_atoms; i++)
        if (site[build->residue_of[i]] && atom_distance(build->structure->x, atom, i) < NEAR_SITE)
            return true;
    return false;
}

/* The nearest polar atom of another residue in front of each atom that titrates, by which a chemist
 * judges a state. */
static void list_partners(const Build *build, const Choice *choice, StateResult *result) {
    const Structure *structure = build->structure;
    for (int i = 0; i < 2 && choice->atoms[i] >= 0; i++) {
        int own = choice->atoms[i];
        int nearest = -1;
        Vec outward = build_outward(build, own);
        double reach = HYDROGEN_BOND;
        for (int other = 0; other < structure->n_atoms; other++) {
            int number = structure->atoms[other].number;
            if (number <= CARBON || build->residue_of[other] == build->residue_of[own] ||
                atom_distance(structure->x, own, other) > reach ||
                vec_dot(outward, vec_between(structure->x, own, other)) <= 0)
                continue;
            nearest = other;
            reach = atom_distance(structure->x, own, other);
        }
        if (nearest >= 0)
            g_snprintf(result->partners[i], sizeof result->partners[i], "%s to %s, %.2f Å",
                       structure->atoms[own].name, atom_selector(&structure->atoms[nearest]).text,
                       reach * ANGSTROM_PER_BOHR);
    }
}

static void describe(const Build *build, const bool *site, int residue, const Choice *choice,
                     GArray *described) {
    bool set = words_contain(BY_METAL " " BY_TRIAD " --states", choice->reason);
    /* A histidine has two tautomers to choose from, whatever its pKa. */
    bool close = fabs(choice->pka - build->options->ph) <= CLOSE_TO_PH ||
                 (!isnan(choice->pka) && words_contain("HIS", choice->state->family));
    if (!set && choice->state->is_usual && !close)
        return;
    StateResult result = {residue_label(build_first_atom(build, residue)),
                          choice->state->name,
                          choice->reason,
                          choice->pka,
                          is_near(build, site, choice->atoms[0]) ||
                              is_near(build, site, choice->atoms[1]),
                          {""}};
    if (!set && choice->state->is_usual && !result.near_site)
        return;
    bool matters = result.near_site || strcmp(result.reason, BY_TRIAD) == 0;
    if (matters && strcmp(result.reason, BY_METAL) != 0)
        list_partners(build, choice, &result);
    g_array_append_val(described, result);
    g_autofree char *pka = g_strdup_printf(" (pKa %.1f)", choice->pka);
    log_line(build->log, matters ? LOG_MILESTONE : LOG_PROGRESS, "State of %s: by %s%s",
             result.residue.text, result.reason, isnan(choice->pka) ? "" : pka);
}

static bool make_first_choices(Build *build, Choice *choices, bool *open, Error *error) {
    g_autofree const State **asked = g_new0(const State *, build->structure->n_atoms);
    if (build->options->states &&
        !states_parse(build->structure, build->options->states, asked, error)) {
        error_prefix(error, "--states: ");
        return false;
    }
    for (int r = 0; r < build->n_residues; r++) {
        choices[r] = first_choice(build, r, asked[build->residues[r].start]);
        if (choices[r].state && !choices[r].titrates)
            return fail(error, ERROR_USAGE, "give a free amino acid's charge with --ligand-charge",
                        "--states: %s is a free molecule, or its side chain is bonded to another",
                        residue_label(build_first_atom(build, r)).text);
        *open |= choices[r].titrates && !choices[r].state &&
                 !words_contain("HOH ARG", name_of(build, r));
    }
    return true;
}

static bool is_histidine_by_hydrogens(const Choice *choice) {
    return choice->state && g_str_equal(choice->reason, BY_HYDROGENS) &&
           words_contain("HIS", choice->state->family);
}

/* Some refinement programs put a riding hydrogen on both nitrogens of every histidine, which says
 * nothing of their states. Returns whether those are open again. */
static bool discount_riding_hydrogens(const Build *build, Choice *choices) {
    int count = 0;
    for (int r = 0; r < build->n_residues; r++) {
        if (is_histidine_by_hydrogens(&choices[r]) && choices[r].state != state_find("HIP"))
            return false;
        count += is_histidine_by_hydrogens(&choices[r]);
    }
    if (count < FEWEST_RIDING || !build->options->add_hydrogens)
        return false;
    log_warning(build->log,
                "all %d histidines with hydrogens have both, as refinement programs write them, so "
                "their states "
                "come from their pKa values; --states, or the name HIP, keeps one positive",
                count);
    for (int r = 0; r < build->n_residues; r++)
        if (is_histidine_by_hydrogens(&choices[r]))
            choices[r].state = NULL;
    return true;
}

bool build_choose_states(Build *build, GArray *described, Error *error) {
    g_autofree Choice *choices = g_new0(Choice, build->n_residues);
    g_autofree bool *site = find_site(build);
    bool open = false;
    if (!make_first_choices(build, choices, &open, error))
        return false;
    open |= discount_riding_hydrogens(build, choices);
    if (open && build->options->add_hydrogens && !build->options->dry_run &&
        !ask_propka(build, choices, error))
        return false;
    for (int r = 0; r < build->n_residues; r++) {
        if (!choices[r].titrates)
            continue;
        if (choices[r].state == &state_neutral_histidine)
            choices[r].state = neutral_histidine(build, &choices[r]);
        if (!choices[r].state)
            choose_by_triad(build, choices, r);
        if (!choices[r].state)
            choose_by_pka(build, &choices[r], state_usual(name_of(build, r)));
        else if (strcmp(choices[r].reason, BY_METAL) == 0)
            choices[r].pka = NAN; /* PROPKA has no model of a bond to a metal */
        apply(build, r, &choices[r]);
        describe(build, site, r, &choices[r], described);
    }
    return true;
}
