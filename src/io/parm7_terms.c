#include "io/parm7_parts.h"

#include <math.h>
#include <stdlib.h>

/* Used by files older than the sections that give each torsion its own. */
#define DEFAULT_SCEE 1.2
#define DEFAULT_SCNB 2.0

#define MAX_PERIODICITY 24.0

enum { MAX_MAP_SIZE = 360, LONGEST_SERIES = 24 };

/* One list of terms. Each has its atoms, and the number of its parameters, from 1. */
typedef struct {
    Parm7 *file;
    const char *flag;
    TermKind kind;
    int count, n_parameters;
    const int *atoms, *parameters; /* NULL after a failure */
    size_t atom_stride, parameter_stride;
} TermList;

/* A row has the atoms and then the parameters' number. */
static TermList open_list(Parm7 *file, const char *flag, TermKind kind, int count,
                          int n_parameters) {
    size_t width = (size_t)term_n_atoms(kind) + 1;
    const int *rows = section_ints(file->sections, flag, (size_t)count * width);
    const int *parameters = rows && count ? rows + width - 1 : rows;
    return (TermList){file, flag, kind, count, n_parameters, rows, parameters, width, width};
}

/* A perturbed term is in none of the other lists. Its parameters have a section of their own, in
 * which those of the unperturbed state come first. */
static TermList open_perturbed(Parm7 *file, const char *const flags[2], TermKind kind, int count,
                               int n_parameters) {
    size_t width = (size_t)term_n_atoms(kind);
    const int *atoms = section_ints(file->sections, flags[0], (size_t)count * width);
    const int *parameters = section_ints(file->sections, flags[1], 2 * (size_t)count);
    return (TermList){file, flags[0], kind, count, n_parameters, atoms, parameters, width, 1};
}

/* CMAP rows number atoms from 1; the others hold offsets into the coordinates, with signs as
 * flags. */
static bool read_row(const TermList *list, int index, Term *term, int *parameter) {
    const int *row = list->atoms + (size_t)index * list->atom_stride;
    int number = list->parameters[(size_t)index * list->parameter_stride];
    bool valid = number >= 1 && number <= list->n_parameters;
    *parameter = valid ? number - 1 : 0;
    for (int i = 0; i < term_n_atoms(list->kind); i++) {
        term->atoms[i] = list->kind == TERM_CMAP ? MAX(row[i], 0) - 1 : abs(row[i] / 3);
        valid &= term->atoms[i] >= 0 && term->atoms[i] < list->file->topology->n_atoms &&
                 (list->kind == TERM_CMAP || row[i] % 3 == 0);
        for (int j = 0; j < i; j++)
            valid &= term->atoms[j] != term->atoms[i];
    }
    return valid ||
           section_fail(list->file->sections, list->flag,
                        "entry %d names an atom twice, or an atom or parameter that does not exist",
                        index + 1);
}

static bool read_harmonic(TermList list) {
    Sections *sections = list.file->sections;
    bool bond = list.kind == TERM_BOND;
    double unit = bond ? BOHR_PER_ANGSTROM : 1;
    const double *k = section_reals(sections, bond ? "BOND_FORCE_CONSTANT" : "ANGLE_FORCE_CONSTANT",
                                    (size_t)list.n_parameters);
    const double *rest = section_reals(sections, bond ? "BOND_EQUIL_VALUE" : "ANGLE_EQUIL_VALUE",
                                       (size_t)list.n_parameters);
    for (int i = 0; i < list.count && list.parameters && rest; i++) {
        Term term = {0};
        int p = 0;
        if (!read_row(&list, i, &term, &p))
            break;
        term.harmonic.k = k[p] / (KCAL_PER_HARTREE * unit * unit);
        term.harmonic.rest = rest[p] * unit;
        g_array_append_val(list.file->topology->terms[list.kind], term);
    }
    return !sections_failed(sections);
}

static const double *optional_reals(Sections *sections, const char *flag, size_t count) {
    return section_exists(sections, flag) ? section_reals(sections, flag, count) : NULL;
}

typedef struct {
    const double *k, *periods, *phases;
} TorsionTable;

/* A negative period says that the next parameters belong to the same torsion. */
static bool add_torsion(const TermList *list, const TorsionTable *table, Term term, int first) {
    for (int p = first; p < MIN(list->n_parameters, first + LONGEST_SERIES); p++) {
        double n = fabs(table->periods[p]);
        if (n > MAX_PERIODICITY || fabs(n - round(n)) > 1e-6)
            return section_fail(list->file->sections, "DIHEDRAL_PERIODICITY",
                                "%g is not a periodicity", n);
        term.torsion.k = table->k[p] / KCAL_PER_HARTREE;
        term.torsion.cos_phase = cos(table->phases[p]);
        term.torsion.sin_phase = sin(table->phases[p]);
        term.torsion.n = (int)lround(n);
        if (term.torsion.k != 0)
            g_array_append_val(list->file->topology->terms[TERM_TORSION], term);
        if (table->periods[p] >= 0)
            return true;
    }
    return section_fail(list->file->sections, "DIHEDRAL_PERIODICITY",
                        "the series that begins at entry %d has no end", first + 1);
}

static bool read_torsions(TermList list) {
    Sections *sections = list.file->sections;
    size_t count = (size_t)list.n_parameters;
    const double *scees = optional_reals(sections, "SCEE_SCALE_FACTOR", count);
    const double *scnbs = optional_reals(sections, "SCNB_SCALE_FACTOR", count);
    TorsionTable table = {.k = section_reals(sections, "DIHEDRAL_FORCE_CONSTANT", count)};
    table.periods = section_reals(sections, "DIHEDRAL_PERIODICITY", count);
    table.phases = section_reals(sections, "DIHEDRAL_PHASE", count);
    for (int i = 0; i < list.count && list.parameters && table.phases; i++) {
        const int *row = list.atoms + (size_t)i * list.atom_stride;
        Term term = {.torsion.improper = row[3] < 0};
        int p = 0;
        if (!read_row(&list, i, &term, &p) || !add_torsion(&list, &table, term, p))
            break;
        if (row[2] < 0 || row[3] < 0) /* its ends are counted by another term, or it is improper */
            continue;
        OneFour pair = {{term.atoms[0], term.atoms[3]},
                        scees ? scees[p] : DEFAULT_SCEE,
                        scnbs ? scnbs[p] : DEFAULT_SCNB};
        if (pair.scee <= 0 || pair.scnb <= 0)
            return section_fail(sections, list.flag, "entry %d has a 1-4 scale factor of 0", i + 1);
        g_array_append_val(list.file->one_fours, pair);
    }
    return !sections_failed(sections);
}

static bool read_map(Sections *sections, int index, int size, TorsionMap *map) {
    g_autofree char *flag = g_strdup_printf("CMAP_PARAMETER_%02d", index + 1);
    if (size < 3 || size > MAX_MAP_SIZE)
        return section_fail(sections, "CMAP_RESOLUTION", "%d is not a grid size", size);
    size_t count = (size_t)size * (size_t)size;
    const double *values = section_reals(sections, flag, count);
    if (!values)
        return false;
    *map = (TorsionMap){size, g_new(double, count)};
    for (size_t i = 0; i < count; i++)
        map->energy[i] = values[i] / KCAL_PER_HARTREE;
    return true;
}

static bool read_cmap(Parm7 *file) {
    Sections *sections = file->sections;
    Topology *topology = file->topology;
    if (!section_exists(sections, "CMAP_COUNT") && !section_exists(sections, "CMAP_INDEX"))
        return true;
    const int *counts = section_ints(sections, "CMAP_COUNT", 2);
    const int *sizes = counts ? section_ints(sections, "CMAP_RESOLUTION", (size_t)counts[1]) : NULL;
    if (!sizes)
        return false;
    topology->n_maps = counts[1];
    topology->maps = g_new0(TorsionMap, counts[1]);
    for (int i = 0; i < topology->n_maps; i++)
        if (!read_map(sections, i, sizes[i], &topology->maps[i]))
            return false;
    TermList list = open_list(file, "CMAP_INDEX", TERM_CMAP, counts[0], counts[1]);
    for (int i = 0; i < list.count && list.parameters; i++) {
        Term term = {0};
        if (!read_row(&list, i, &term, &term.map))
            break;
        g_array_append_val(topology->terms[TERM_CMAP], term);
    }
    return !sections_failed(sections);
}

bool parm7_read_terms(Parm7 *file) {
    static const struct {
        TermKind kind;
        bool (*read)(TermList list);
        const char *flags[4];        /* with hydrogen, without, and the two of perturbed terms */
        int counts[3], n_parameters; /* places in POINTERS */
    } kinds[] = {
        {TERM_BOND,
         read_harmonic,
         {"BONDS_INC_HYDROGEN", "BONDS_WITHOUT_HYDROGEN", "PERT_BOND_ATOMS", "PERT_BOND_PARAMS"},
         {NBONH, NBONA, NBPER},
         NUMBND},
        {TERM_ANGLE,
         read_harmonic,
         {"ANGLES_INC_HYDROGEN", "ANGLES_WITHOUT_HYDROGEN", "PERT_ANGLE_ATOMS",
          "PERT_ANGLE_PARAMS"},
         {NTHETH, NTHETA, NGPER},
         NUMANG},
        {TERM_TORSION,
         read_torsions,
         {"DIHEDRALS_INC_HYDROGEN", "DIHEDRALS_WITHOUT_HYDROGEN", "PERT_DIHEDRAL_ATOMS",
          "PERT_DIHEDRAL_PARAMS"},
         {NPHIH, NPHIA, NDPER},
         NPTRA},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        for (int part = 0; part < 3; part++) {
            const char *const *flags = kinds[i].flags + part;
            int count = file->pointers[kinds[i].counts[part]];
            int n_parameters = file->pointers[kinds[i].n_parameters];
            if (!kinds[i].read(
                    part < 2 ? open_list(file, *flags, kinds[i].kind, count, n_parameters)
                             : open_perturbed(file, flags, kinds[i].kind, count, n_parameters)))
                return false;
        }
    return read_cmap(file);
}
