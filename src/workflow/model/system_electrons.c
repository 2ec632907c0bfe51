/* Settles the QM region's charge and multiplicity. */
#include "workflow/model/system_steps.h"

#include "chem/element.h"
#include "chem/extra_points.h"
#include "chem/residue.h"
#include "prep/structures.h"

#include <math.h>

/* Cut bonds leave fractions of a charge behind; a larger difference means a mistake. */
#define SUSPECT_DIFFERENCE 0.7

enum { LONGEST_LIST = 10 }; /* the span of multiplicities that a hint spells out */

double system_topology_charge(const System *system) {
    double sum = 0;
    for (int i = 0; i < system->region->n_real; i++)
        sum += system->topology->charge[system->region->real[i]];
    const GArray *points = system->structure->extra_points;
    for (guint i = 0; i < extra_points_count(points); i++) {
        const ExtraPoint *point = &g_array_index(points, ExtraPoint, i);
        sum += system->in_qm[point->parents[0]] ? system->topology->charge[point->atom] : 0;
    }
    return sum;
}

static bool charge_from_residues(System *system, const char *ligands, Log *log, Error *error) {
    if (!structure_has_names(system->structure))
        return fail(error, ERROR_USAGE, "give the charge with -q",
                    "%s has no residue names for --ligand-charge", system->options.input);
    g_autoptr(GString) unlisted = g_string_new("");
    if (!residues_charge(system->structure, system->in_qm, ligands, &system->charge, unlisted,
                         error)) {
        error_prefix(error, "--ligand-charge: ");
        return false;
    }
    warn_of_fixed_charges(ligands, log);
    if (unlisted->len)
        log_warning(log, "--ligand-charge does not list %s, taken as neutral", unlisted->str);
    return true;
}

static bool choose_charge(System *system, Log *log, Error *error) {
    const char *ligands = system->options.ligand_charge;
    system->charge = system->options.charge;
    if (system->options.has_charge)
        return true;
    if (ligands)
        return charge_from_residues(system, ligands, log, error);
    FormalCharge formal = system->region_text
                              ? topology_formal_charge(system->topology, system->in_qm)
                              : (FormalCharge){0};
    system->charge = formal.charge;
    if (formal.is_sure)
        return true;
    g_autofree char *clue = system->topology
                                ? g_strdup_printf(" (the topology's charges there sum to %.2f)",
                                                  system_topology_charge(system))
                                : NULL;
    return fail(error, ERROR_USAGE,
                "give it with -q (the tools' `charge`), or give ligand charges with -l",
                "the charge of the QM region is not given%s", clue ? clue : "");
}

long system_n_electrons(const System *system) {
    long n_electrons = -(long)system->charge;
    for (int i = 0; i < qm_region_size(system->region); i++)
        n_electrons += system->region->numbers[i];
    return n_electrons;
}

/* "1, 3 or 5", or "2, 4, ... or 20". */
static char *list_multiplicities(int lowest, int highest) {
    GString *text = g_string_new("");
    for (int multiplicity = lowest; multiplicity < highest; multiplicity += 2) {
        bool many = highest - lowest > LONGEST_LIST && multiplicity > lowest + 2;
        g_string_append(text, multiplicity > lowest ? ", " : "");
        if (many) {
            g_string_append(text, "...");
            break;
        }
        g_string_append_printf(text, "%d", multiplicity);
    }
    g_string_append_printf(text, "%s%d", text->len ? " or " : "", highest);
    return g_string_free(text, FALSE);
}

/* The electron count does not tell a metal's oxidation state, nor that its spin state. */
static bool check_spin_is_known(const System *system, Error *error) {
    Examples metals = {0};
    int most_unpaired = 0;
    for (int i = 0; !system->options.has_multiplicity && i < system->region->n_real; i++) {
        int unpaired = element_most_unpaired(system->region->numbers[i]);
        if (unpaired)
            examples_add(&metals, "%s",
                         atom_label(system->structure, system->region->real[i]).text);
        most_unpaired += unpaired;
    }
    if (!metals.count)
        return true;
    int odd = system_n_electrons(system) % 2 != 0;
    g_autofree char *list =
        list_multiplicities(1 + odd, 1 + most_unpaired - (most_unpaired + odd) % 2);
    g_autofree char *hint =
        g_strdup_printf("give it with -m (the tools' `multiplicity`): %ld electrons allow %s",
                        system_n_electrons(system), list);
    return fail(error, ERROR_USAGE, hint,
                "the multiplicity is not given, and none is assumed for a metal whose d or f shell "
                "may be open: %s",
                metals.text);
}

static bool check_multiplicity(System *system, bool lenient, Log *log, Error *error) {
    long n_electrons = system_n_electrons(system);
    long n_paired = n_electrons - (system->multiplicity - 1);
    if (system->charge < -(n_electrons + system->charge))
        return fail(error, ERROR_INPUT, "check -q, which is the charge of the QM region alone",
                    "a charge of %d would more than double the QM region's electrons",
                    system->charge);
    if (n_paired >= 0 && n_paired % 2 == 0)
        return true;
    if (!lenient || n_paired < 0)
        return fail(error, ERROR_INPUT,
                    "check -q and -m, which are those of the QM region alone, and look for missing "
                    "hydrogens",
                    "with charge %d the QM region has %ld electrons (%d link hydrogens included), "
                    "which cannot have multiplicity %d",
                    system->charge, n_electrons, system->region->n_links, system->multiplicity);
    int asked = system->multiplicity;
    system->multiplicity += asked == 1 ? 1 : -1;
    log_warning(log, "%ld electrons cannot have multiplicity %d; %d is used", n_electrons, asked,
                system->multiplicity);
    return true;
}

bool system_count_electrons(System *system, Log *log, Error *error) {
    system->multiplicity = system->options.multiplicity;
    if (!choose_charge(system, log, error))
        return false;
    if (system->topology &&
        fabs(system_topology_charge(system) - system->charge) > SUSPECT_DIFFERENCE)
        log_warning(
            log, "the QM region is given charge %d, but the topology's charges there sum to %.2f",
            system->charge, system_topology_charge(system));
    return check_spin_is_known(system, error) &&
           check_multiplicity(system, system->options.adjust_multiplicity, log, error);
}
