#include "prep/pocket_charge.h"

#include "base/text.h"
#include "chem/element.h"
#include "chem/valence.h"
#include "prep/structures.h"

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

/* The ligand's atoms, and then those of the residues that are bonded to it. `by_name` gets what
 * their names count for. */
static Structure *with_partners(const Pocket *pocket, const Graph *bonds,
                                const PocketResidue *ligand, int *by_name) {
    const Structure *structure = pocket->structure;
    g_autofree bool *taken = g_new0(bool, pocket->n_residues);
    Structure *part = structure_with_room(structure->n_atoms);
    structure_append_range(part, structure, ligand->start, ligand->end);
    taken[ligand - pocket->residues] = true;
    for (int own = ligand->start; own < ligand->end; own++)
        for (int i = 0; i < graph_degree(bonds, own); i++) {
            int other = graph_neighbours(bonds, own)[i];
            const PocketResidue *partner = &pocket->residues[pocket->residue_of[other]];
            if (taken[pocket->residue_of[other]] || partner->class == RESIDUE_WATER ||
                MIN(structure->atoms[own].number, structure->atoms[other].number) == HYDROGEN)
                continue;
            taken[pocket->residue_of[other]] = true;
            *by_name += partner->charge;
            structure_append_range(part, structure, partner->start, partner->end);
        }
    return part;
}

/* What its valences leave, if it has hydrogens, lacks none on carbon and has no metal. A side chain
 * that it is bonded to counts too, as resonance may put a charge on either. */
static bool implied_charge(const Pocket *pocket, const Graph *bonds, const PocketResidue *ligand,
                           double *charge) {
    int by_name = 0;
    g_autoptr(Structure) part = with_partners(pocket, bonds, ligand, &by_name);
    g_autoptr(Valences) valences = valences_new(part);
    int sum = 0;
    bool has_hydrogen = false;
    for (int i = 0; i < part->n_atoms; i++) {
        const Atom *atom = &part->atoms[i];
        int unused = 0;
        if (i >= ligand->end - ligand->start &&
            (residue_classify(atom->residue_name, &unused) != RESIDUE_AMINO_ACID ||
             words_contain("N C O OXT", atom->name)))
            continue;
        if (element_is_metal(atom->number) ||
            (atom->number < NITROGEN && valences->missing[i] + valences->formal[i]))
            return false;
        has_hydrogen |= atom->number == HYDROGEN;
        sum += valences->formal[i] - valences->missing[i];
    }
    *charge = has_hydrogen ? sum - by_name : 0;
    return has_hydrogen;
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

bool pocket_charge(const Pocket *pocket, const char *text, Log *log, PocketCharge *result,
                   Error *error) {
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
    g_autoptr(Graph) bonds = valence_bonds(pocket->structure);
    for (const PocketResidue *residue = pocket->residues;
         residue < pocket->residues + pocket->n_residues; residue++) {
        const Atom *atom = &pocket->structure->atoms[residue->start];
        if (!residue->selected) {
            sums[residue->class] += backbone_charge(pocket, residue);
            continue;
        }
        double charge = residue->class == RESIDUE_UNKNOWN
                            ? 0
                            : residue_charge(pocket->structure, pocket->kept, residue->start, map,
                                             residue->charge);
        if (residue->class == RESIDUE_ION)
            g_array_append_vals(result->by_ion, &(NamedCharge){residue_label(atom), charge}, 1);
        if (residue->class == RESIDUE_UNKNOWN) {
            bool listed = ligand_charge(&ligands, residue, atom->residue_name, &charge);
            if (!listed && implied_charge(pocket, bonds, residue, &charge))
                examples_add(&implied, "%s %g", residue_label(atom).text, charge);
            else if (!listed)
                examples_add(&unlisted, "%s", residue_label(atom).text);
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
