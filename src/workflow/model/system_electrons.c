/* Settles the QM region's charge and multiplicity. */
#include "workflow/model/system_steps.h"

#include "chem/extra_points.h"
#include "chem/residue.h"
#include "prep/structures.h"

#include <math.h>

/* Cut bonds leave fractions of a charge behind; a larger difference means a mistake. */
#define SUSPECT_DIFFERENCE 0.7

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
    return check_multiplicity(system, system->options.adjust_multiplicity, log, error);
}
