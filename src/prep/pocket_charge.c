#include "prep/pocket_charge.h"

#include "base/text.h"
#include "chem/element.h"
#include "chem/valence.h"
#include "prep/structures.h"
#include "prep/topology.h"

#include <math.h>

typedef struct {
    GHashTable *map;
    bool is_total;
    bool only_centre; /* a total goes to the centre's unknown residues, if it has any */
    double share;
} Ligands;

static bool read_ligands(const Pocket *pocket, const char *text, Ligands *ligands, Error *error) {
    double total = 0;
    int counts[2] = {0}; /* unknown residues outside and inside the centre */
    ligands->is_total = text && span_to_double(span_of(text), &total);
    ligands->map = residue_map_parse(ligands->is_total ? NULL : text, error);
    for (const PocketResidue *residue = pocket->residues;
         residue < pocket->residues + pocket->n_residues; residue++)
        counts[residue->centre] += residue->selected && residue->class == RESIDUE_UNKNOWN;
    ligands->only_centre = counts[1] > 0;
    ligands->share = total / MAX(counts[ligands->only_centre], 1);
    return ligands->map &&
           (total == 0 || counts[0] + counts[1] > 0 ||
            fail(error, ERROR_USAGE, "leave it out",
                 "the pocket has no unknown residue to carry the charge %g", total));
}

/* False if nothing was said of it. */
static bool ligand_charge(const Ligands *ligands, const PocketResidue *residue, const char *name,
                          double *charge) {
    const double *listed = residue_map_get(ligands->map, name);
    bool shares = ligands->is_total && (residue->centre || !ligands->only_centre);
    *charge = listed ? *listed : shares * ligands->share;
    return listed || shares;
}

/* By residue: is it an amino acid whose side chain is bonded to the ligand? */
static bool *find_partners(const Pocket *pocket, const Graph *bonds, const PocketResidue *ligand) {
    const Atom *atoms = pocket->structure->atoms;
    bool *partners = g_new0(bool, pocket->n_residues);
    for (int own = ligand->start; own < ligand->end; own++)
        for (int i = 0; i < graph_degree(bonds, own); i++) {
            int other = graph_neighbours(bonds, own)[i];
            int residue = pocket->residue_of[other];
            partners[residue] |= pocket->residues[residue].class == RESIDUE_AMINO_ACID &&
                                 MIN(atoms[own].number, atoms[other].number) > HYDROGEN &&
                                 !words_contain("N C", atoms[other].name);
        }
    return partners;
}

/* What tells the charges that -l does not give: the topology, or else the ligands themselves. */
typedef struct {
    const Topology *topology;
    LigandCharge *judged; /* by residue */
    Graph *bonds;
} Evidence;

static void evidence_clear(Evidence *evidence) {
    g_free(evidence->judged);
    graph_free(evidence->bonds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evidence, evidence_clear)

/* A modified amino acid's name gives only its usual state, which a metal or the pH may change. */
static bool is_open(const Pocket *pocket, const Ligands *ligands, const PocketResidue *residue) {
    const char *name = pocket->structure->atoms[residue->start].residue_name;
    double unused = 0;
    if (residue->class == RESIDUE_UNKNOWN)
        return !ligand_charge(ligands, residue, name, &unused);
    return residue->class == RESIDUE_AMINO_ACID && !residue_is_plain_amino_acid(name) &&
           !words_contain("ACE NME NHE", name) && !residue_map_get(ligands->map, name) &&
           !residue_map_get(pocket->rules.modified, name);
}

static Evidence gather_evidence(const Pocket *pocket, const Ligands *ligands,
                                const Topology *topology) {
    LigandCharge *judged = g_new0(LigandCharge, pocket->n_residues);
    bool any = false;
    for (int r = 0; r < pocket->n_residues; r++)
        any |= judged[r].is_wanted =
            pocket->residues[r].selected && is_open(pocket, ligands, &pocket->residues[r]);
    if (any && !topology)
        topology_judge_ligands(pocket->structure, judged);
    return (Evidence){topology, judged, valence_bonds(pocket->structure)};
}

/* Of the whole residue, but for an amino acid's termini. */
static double evident_charge(const Pocket *pocket, const Evidence *evidence, int index) {
    const PocketResidue *residue = &pocket->residues[index];
    const LigandCharge *judged = &evidence->judged[index];
    bool amino_acid = residue->class == RESIDUE_AMINO_ACID;
    if (!evidence->topology && (!judged->is_known || (amino_acid && judged->is_from_geometry)))
        return residue->charge;
    double sum = judged->charge;
    for (int atom = residue->start; evidence->topology && atom < residue->end; atom++)
        sum += evidence->topology->charge[atom];
    return sum - (amino_acid ? residue_terminal_charge(pocket->structure, NULL, residue->start,
                                                       residue->end)
                             : 0);
}

/* A side chain that it is bonded to counts by its name, though resonance may put a charge on
 * either. So the ligand gets what that leaves of their sum. */
static double unlisted_charge(const Pocket *pocket, const Evidence *evidence, int ligand) {
    g_autofree bool *partners = find_partners(pocket, evidence->bonds, &pocket->residues[ligand]);
    double sum = evident_charge(pocket, evidence, ligand);
    for (int r = 0; r < pocket->n_residues; r++)
        if (partners[r] && !evidence->judged[r].is_wanted)
            sum += evident_charge(pocket, evidence, r) - pocket->residues[r].charge;
    return round(sum) + 0.0 /* not -0 */;
}

static void review_hydrogens(const Pocket *pocket, Log *log) {
    const Structure *structure = pocket->structure;
    Examples bare = {0};
    Examples misnamed = {0};
    for (const PocketResidue *residue = pocket->residues;
         residue < pocket->residues + pocket->n_residues; residue++) {
        if (!residue->selected)
            continue;
        AtomLabel label = residue_label(&structure->atoms[residue->start]);
        const char *variant = residue_variant(structure, residue->start);
        int charge = residue->charge;
        residue_classify(variant ? variant : structure->atoms[residue->start].residue_name,
                         &charge);
        if (residue_lacks_hydrogens(structure, residue->start))
            examples_add(&bare, "%s", label.text);
        if (variant && charge != residue->charge)
            examples_add(&misnamed, "%s (%s)", label.text, variant);
    }
    if (bare.count)
        log_warning(log,
                    "hydrogens are missing from %s, so contacts are missed too: extract from the "
                    "PDB file that `mlmm mm-parm --add-h` writes",
                    bare.text);
    if (misnamed.count)
        log_warning(log,
                    "charges are counted by residue name, but the hydrogens say otherwise for %s: "
                    "rename them",
                    misnamed.text);
}

/* Of the piece of a neighbour's backbone that a plain cut called for. */
static int backbone_charge(const Pocket *pocket, const PocketResidue *residue) {
    int phosphorus = structure_find(pocket->structure, residue->start, residue->end, "P");
    if (residue->class == RESIDUE_AMINO_ACID)
        return residue_terminal_charge(pocket->structure, pocket->kept, residue->start,
                                       residue->end);
    return phosphorus >= 0 && pocket->kept[phosphorus] ? -1 : 0;
}

bool pocket_charge(const Pocket *pocket, const char *text, const Topology *topology, Log *log,
                   PocketCharge *result, Error *error) {
    Ligands ligands = {0};
    bool understood = read_ligands(pocket, text, &ligands, error);
    g_autoptr(GHashTable) map = ligands.map;
    if (!understood) {
        error_prefix(error, "--ligand-charge: ");
        return false;
    }
    double sums[RESIDUE_WATER + 1] = {0};
    result->by_ion = g_array_new(FALSE, FALSE, sizeof(NamedCharge));
    result->by_ligand = g_array_new(FALSE, FALSE, sizeof(NamedCharge));
    Examples unlisted = {0};
    Examples implied = {0};
    g_auto(Evidence) evidence = gather_evidence(pocket, &ligands, topology);
    for (const PocketResidue *residue = pocket->residues;
         residue < pocket->residues + pocket->n_residues; residue++) {
        const Atom *atom = &pocket->structure->atoms[residue->start];
        if (!residue->selected) {
            sums[residue->class] += backbone_charge(pocket, residue);
            continue;
        }
        int index = (int)(residue - pocket->residues);
        const LigandCharge *judged = &evidence.judged[index];
        int usual = judged->is_wanted && residue->class == RESIDUE_AMINO_ACID
                        ? (int)lround(evident_charge(pocket, &evidence, index))
                        : residue->charge;
        double charge =
            residue->class == RESIDUE_UNKNOWN
                ? 0
                : residue_charge(pocket->structure, pocket->kept, residue->start, map, usual);
        if (residue->class == RESIDUE_ION)
            g_array_append_vals(result->by_ion, &(NamedCharge){residue_label(atom), charge}, 1);
        if (residue->class == RESIDUE_UNKNOWN) {
            bool listed = ligand_charge(&ligands, residue, atom->residue_name, &charge);
            if (!listed && (topology || judged->is_known))
                charge = unlisted_charge(pocket, &evidence, index);
            else if (!listed)
                examples_add(&unlisted, "%s", residue_label(atom).text);
            if (!listed && judged->is_from_geometry)
                examples_add(&implied, "%s %g", residue_label(atom).text, charge);
            g_autofree char *name = g_ascii_strup(atom->residue_name, -1);
            NamedCharge entry = {.charge = charge};
            g_strlcpy(entry.name.text, name, sizeof entry.name.text);
            g_array_append_val(result->by_ligand, entry);
        }
        sums[residue->class] += charge;
    }
    double total = sums[RESIDUE_AMINO_ACID] + sums[RESIDUE_ION] + sums[RESIDUE_UNKNOWN];
    total = round(total * 1e9) / 1e9; /* thirds of a total add up to it again */
    if (unlisted.count)
        log_warning(log, "--ligand-charge gives no charge for %s, taken as neutral", unlisted.text);
    if (implied.count)
        log_warning(
            log,
            "--ligand-charge gives no charge for these, so check what their geometry implies: %s",
            implied.text);
    warn_of_fixed_charges(text, log);
    review_hydrogens(pocket, log);
    log_line(log, LOG_MILESTONE, "Charge: %g (amino acids %g, ions %g, ligands %g)", total,
             sums[RESIDUE_AMINO_ACID], sums[RESIDUE_ION], sums[RESIDUE_UNKNOWN]);
    *result = (PocketCharge){
        total,          sums[RESIDUE_AMINO_ACID], sums[RESIDUE_ION], sums[RESIDUE_UNKNOWN],
        result->by_ion, result->by_ligand};
    return true;
}
