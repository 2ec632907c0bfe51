#include "chem/residue.h"

#include "chem/element.h"
#include "chem/geometry.h"
#include "chem/units.h"

#include <math.h>
#include <string.h>

#define LONGEST_PEPTIDE_BOND (1.9 * BOHR_PER_ANGSTROM)
#define BOUND_AMIDE (2.3 * BOHR_PER_ANGSTROM)
#define NO_ELEMENTS "NH4 H3O+ HE+ HZ+ OH I" /* ions whose names are not their elements' */
#define NUCLEOTIDES "A C G U T I DA DC DG DT DU DI"

static const struct {
    ResidueClass class;
    int charge;
    const char *names;
} tables[] = {
    {RESIDUE_AMINO_ACID, -2, "SEP TPO PTR CGU"},
    {RESIDUE_AMINO_ACID, -1,
     "ASP GLU TYM CYM HIN LLP CSD OCS KCX CGA DAS DGL S1P T1P Y1P H2D H2E CTER"},
    {RESIDUE_AMINO_ACID, 1, "ARG LYS HIP HSP HISH LYSH PYL MLY M3L DLY DAR NTER"},
    {RESIDUE_AMINO_ACID, 0,
     "ALA ASN CYS GLN GLY HIS ILE LEU MET PHE PRO SER THR TRP TYR VAL HID HIE ASH GLH LYN ARN CYX "
     "SEC HYP MSE ACE NME NHE CSO CSX H1D H1E PCA OMT ASA CIR FOR MVA IIL AIB HTN SAR NMC PFF NFA "
     "ALY AZF CNX CYF DAL DSG DCY DGN DHI DIL DLE MED DPN DPR DSN DTH DTR DTY DVA "
     "HSD HSE HISD HISE ASPP ASPH GLUP GLUH LYSN CYS2"},
    {RESIDUE_ION, -1, "F CL CL- BR I IOD OH"},
    {RESIDUE_ION, 1, "LI NA NA+ K K+ RB CS TL AG AU CU1 NH4 H3O+ HE+ HZ+"},
    {RESIDUE_ION, 2, "BE MG CA SR BA RA MN FE2 CO NI CU ZN CD HG PB PD PT SN YB2 V2+"},
    {RESIDUE_ION, 3,
     "FE AL GA IN CR AU3 Y LA CE PR ND SM EU EU3 GD3 TB DY ER TM LU PU MN3 3CO 3NI CU3 GD YB HO3 "
     "RU RH3 IR3 OS V"},
    {RESIDUE_ION, 4, "ZR HF TH U4+ PT4 IR OS4 4MO 4TI"},
    {RESIDUE_ION, 6, "W 6MO"},
    {RESIDUE_WATER, 0, "HOH WAT H2O DOD TIP TIP3 TP3 T3P TIP4 T4P SOL"},
};

static ResidueClass look_up(const char *name, int *charge) {
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (words_contain(tables[i].names, name)) {
            *charge = tables[i].charge;
            return tables[i].class;
        }
    *charge = 0;
    return RESIDUE_UNKNOWN;
}

ResidueClass residue_classify(const char *name, int *charge) {
    ResidueClass class = look_up(name, charge);
    char end = g_ascii_toupper(name[0]);
    int base = 0;
    if (class != RESIDUE_UNKNOWN || (end != 'N' && end != 'C') || strlen(name) != 4 ||
        look_up(name + 1, &base) != RESIDUE_AMINO_ACID)
        return class;
    *charge = base + (end == 'N' ? 1 : -1); /* Amber's termini: NALA, CASP */
    return RESIDUE_AMINO_ACID;
}

static int leading_element(const char *name) {
    int two = element_by_symbol(span_slice(span_of(name), 0, 2));
    return two ? two : element_by_symbol(span_slice(span_of(name), 0, 1));
}

bool residue_name_ion(int number, int charge, char *name, size_t size) {
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        Span rest = span_of(
            tables[i].class == RESIDUE_ION && tables[i].charge == charge ? tables[i].names : "");
        for (Span word = span_next_word(&rest); word.length; word = span_next_word(&rest)) {
            span_copy(word, name, size);
            if (!words_contain(NO_ELEMENTS, name) &&
                leading_element(name + strspn(name, G_CSET_DIGITS)) == number)
                return true;
        }
    }
    return false;
}

bool residue_ion_varies(int number) {
    return element_is_metal(number) && !element_is_s_block_metal(number) &&
           !words_contain("Zn Cd Al Ga Y La", element_symbol(number));
}

bool residue_is_plain_amino_acid(const char *name) {
    return words_contain(
        "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL "
        "HID HIE HIP HIN ASH GLH LYN ARN CYM CYX TYM",
        name);
}

bool residue_is_nucleotide(const char *name) {
    char base[3] = "";
    size_t length = strcspn(name, "35N");
    g_strlcpy(base, name, MIN(length + 1, sizeof base));
    return length <= 2 && strlen(name) <= length + 1 && words_contain("A C G U DA DC DG DT", base);
}

void residue_rename(Structure *structure, int start, const char *name) {
    char copy[sizeof structure->atoms->residue_name];
    g_strlcpy(copy, name, sizeof copy);
    for (int i = structure_residue_end(structure, start) - 1; i >= start; i--)
        memcpy(structure->atoms[i].residue_name, copy, sizeof copy);
}

/* A lone ion under a name that residue_classify must not claim, for the PDB gives some of CHARMM's
 * to ligands: CLA is chlorophyll. Its one atom has the residue's name, or that without a charge. */
static int ion_element(const Atom *atom) {
    static const char *const charmm[][2] = {{"LIT", "Li"}, {"SOD", "Na"}, {"POT", "K"},
                                            {"RUB", "Rb"}, {"CES", "Cs"}, {"CAL", "Ca"},
                                            {"BAR", "Ba"}, {"CLA", "Cl"}};
    Span name = span_of(atom->name);
    const char *residue = atom->residue_name;
    bool alike = span_is(name, residue);
    for (size_t i = 0; alike && i < G_N_ELEMENTS(charmm); i++)
        if (span_is(name, charmm[i][0]))
            return element_by_symbol(span_of(charmm[i][1]));
    Span symbol = {residue, strcspn(residue, "0123456789+-")};
    bool charged = strpbrk(residue, "+-") || words_contain("CD2 CO NI", residue);
    bool is_ion = charged ? alike || span_equal(name, symbol) : alike && !residue[symbol.length];
    return is_ion ? element_by_symbol(symbol) : 0;
}

int residue_guess_element(const Atom *atom) {
    const char *name = atom->name + strspn(atom->name, "0123456789"); /* 1HB */
    const char *residue = atom->residue_name;
    int first = element_by_symbol(span_slice(span_of(name), 0, 1));
    int charge = 0;
    ResidueClass class = residue_classify(residue, &charge);
    /* I is inosine too. */
    if (class == RESIDUE_ION && !words_contain(NO_ELEMENTS, residue))
        return leading_element(residue + strspn(residue, G_CSET_DIGITS));
    if (class == RESIDUE_AMINO_ACID && span_is(span_of(name), "SE"))
        return leading_element(name);
    if (class != RESIDUE_UNKNOWN || words_contain(NUCLEOTIDES, residue))
        return first;
    if (ion_element(atom))
        return ion_element(atom);
    if (atom->long_symbol && (first != HYDROGEN || span_is(span_of(name), "HG")))
        return leading_element(name);
    /* In a ligand NA, NE1, OS or SG is far likelier to be N, O or S than a metal. */
    bool organic = first && strchr("HDCNOPS", g_ascii_toupper(name[0])) &&
                   !span_starts_with(span_of(name), "CL") &&
                   !span_starts_with(span_of(name), "SE") && !span_starts_with(span_of(name), "SI");
    return organic ? first : leading_element(name);
}

static int count_named(const Structure *structure, int start, const char *names) {
    int count = 0;
    for (int i = start, end = structure_residue_end(structure, start); i < end; i++)
        count += words_contain(names, structure->atoms[i].name);
    return count;
}

bool residue_lacks_hydrogens(const Structure *structure, int start) {
    int charge = 0;
    ResidueClass class = residue_classify(structure->atoms[start].residue_name, &charge);
    if (class == RESIDUE_WATER)
        return structure_residue_end(structure, start) - start < 3;
    return class == RESIDUE_AMINO_ACID &&
           !words_contain("AIB", structure->atoms[start].residue_name) &&
           count_named(structure, start, "CA") &&
           !count_named(structure, start, "HA HA1 HA2 HA3 1HA 2HA DA DA2");
}

const char *residue_variant(const Structure *structure, int start) {
    static const struct {
        const char *residue, *hydrogens;
        int count;
        const char *variant;
    } states[] = {
        {"HIS", "HD1 HE2", 2, "HIP"}, {"HIS", "HD1", 1, "HID"}, {"HIS", "HE2", 1, "HIE"},
        {"ASP", "HD2", 1, "ASH"},     {"GLU", "HE2", 1, "GLH"}, {"LYS", "HZ1 HZ2 HZ3", 2, "LYN"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
        if (words_contain(states[i].residue, structure->atoms[start].residue_name) &&
            count_named(structure, start, states[i].hydrogens) == states[i].count)
            return states[i].variant;
    return NULL;
}

bool residues_linked(const Structure *structure, int first, int second) {
    int carbon = structure_find(structure, first, structure_residue_end(structure, first), "C");
    int nitrogen = structure_find(structure, second, structure_residue_end(structure, second), "N");
    return carbon >= 0 && nitrogen >= 0 &&
           strcmp(structure->atoms[first].chain, structure->atoms[second].chain) == 0 &&
           atom_distance(structure->x, carbon, nitrogen) <= LONGEST_PEPTIDE_BOND;
}

bool residue_is_extra_point(const Atom *atom) {
    int charge = 0;
    if (atom->number || words_contain("EP LP", (char[]){atom->name[0], atom->name[1], '\0'}))
        return !atom->number;
    return words_contain("M MW M1 M2", atom->name) &&
           (residue_classify(atom->residue_name, &charge) == RESIDUE_WATER ||
            words_contain("OPC TP4 TP5 T4E", atom->residue_name));
}

static bool holds(const Structure *structure, const bool *model, int start, int end,
                  const char *name) {
    int atom = structure_find(structure, start, end, name);
    return atom >= 0 && (!model || model[atom]);
}

/* A peptide bond's nitrogen has given its hydrogen up to a metal, as in nitrile hydratase. */
static bool is_bound_amide(const Structure *structure, int start, int end) {
    int nitrogen = structure_find(structure, start, end, "N");
    int n_neighbours = 0;
    bool bound = false;
    if (count_named(structure, start, "H H1 H2 H3 HN") || residue_lacks_hydrogens(structure, start))
        return false;
    for (int i = 0; i < structure->n_atoms; i++) {
        double distance = atom_distance(structure->x, nitrogen, i);
        bool metal = distance < BOUND_AMIDE && element_is_metal(structure->atoms[i].number);
        bound |= metal;
        n_neighbours += !metal && i != nitrogen && distance < LONGEST_PEPTIDE_BOND;
    }
    return bound && n_neighbours == 2;
}

int residue_terminal_charge(const Structure *structure, const bool *model, int start, int end) {
    /* Without CA it is a cap, whose methyl group has H2 and H3. */
    if (strlen(structure->atoms[start].residue_name) == 4 ||
        structure_find(structure, start, end, "CA") < 0)
        return 0;
    int n_protons = words_contain("PRO HYP", structure->atoms[start].residue_name) +
                    count_named(structure, start, "H H1 H2 H3 1H 2H 3H HT1 HT2 HT3");
    bool ammonium = holds(structure, model, start, end, "N") && n_protons >= 3;
    bool carboxylate = holds(structure, model, start, end, "OXT") &&
                       structure_find(structure, start, end, "HXT") < 0;
    return (int)ammonium - (int)carboxylate -
           (holds(structure, model, start, end, "N") && is_bound_amide(structure, start, end));
}

GHashTable *residue_map_parse(const char *text, Error *error) {
    g_autoptr(GHashTable) map = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) entries = g_strsplit(text ? text : "", ",", -1);
    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) sides = g_strsplit_set(g_strstrip(*entry), ":=", -1);
        double value = 0;
        if (!sides[0])
            continue;
        if (g_strv_length(sides) != 2 || !span_to_double(span_of(sides[1]), &value) ||
            fabs(value) > 1000) {
            error_set(error, ERROR_USAGE, "write a map such as GPP:-3,SAM:1",
                      "'%.80s' is not a residue name with a number", *entry);
            return NULL;
        }
        g_hash_table_insert(map, g_ascii_strup(g_strstrip(sides[0]), -1),
                            g_memdup2(&value, sizeof value));
    }
    return g_steal_pointer(&map);
}

const double *residue_map_get(GHashTable *map, const char *name) {
    g_autofree char *upper = g_ascii_strup(name, -1);
    return g_hash_table_lookup(map, upper);
}

bool residue_takes_listed_charge(const char *name) {
    int charge = 0;
    ResidueClass class = residue_classify(name, &charge);
    if (class == RESIDUE_ION)
        return !words_contain(NO_ELEMENTS, name) &&
               residue_ion_varies(leading_element(name + strspn(name, G_CSET_DIGITS)));
    return class == RESIDUE_AMINO_ACID && !residue_is_plain_amino_acid(name) && strlen(name) == 3 &&
           !words_contain("ACE NME NHE", name);
}

double residue_charge(const Structure *structure, const bool *model, int start, GHashTable *map,
                      int usual) {
    const char *name = structure->atoms[start].residue_name;
    int end = structure_residue_end(structure, start);
    const double *listed = residue_takes_listed_charge(name) ? residue_map_get(map, name) : NULL;
    return (listed ? *listed - residue_terminal_charge(structure, NULL, start, end) : usual) +
           residue_terminal_charge(structure, model, start, end);
}

bool residues_charge(const Structure *structure, const bool *model, const char *ligands,
                     int *charge, GString *unlisted, Error *error) {
    double total = 0;
    bool is_total = span_to_double(span_of(ligands), &total);
    g_autoptr(GHashTable) map = residue_map_parse(is_total ? NULL : ligands, error);
    if (!map)
        return false;
    bool total_used = total == 0;
    for (int start = 0, end = 0; start < structure->n_atoms; start = end) {
        end = structure_residue_end(structure, start);
        if (!memchr(model + start, true, (size_t)(end - start)))
            continue;
        g_autofree char *name = g_ascii_strup(structure->atoms[start].residue_name, -1);
        const double *listed = g_hash_table_lookup(map, name);
        int formal = 0;
        ResidueClass class = residue_classify(name, &formal);
        if (class != RESIDUE_UNKNOWN)
            total += residue_charge(structure, model, start, map, formal);
        if (class != RESIDUE_UNKNOWN || strcmp(name, CAP_RESIDUE) == 0)
            continue;
        total_used = true;
        if (listed)
            total += *listed;
        else if (!is_total && !words_contain(unlisted->str, name))
            g_string_append_printf(unlisted, "%s%s", unlisted->len ? " " : "", name);
    }
    *charge = (int)lround(CLAMP(total, -1e6, 1e6));
    return total_used || fail(error, ERROR_USAGE, "give the QM region's charge with -q",
                              "the QM region has no ligand to carry the charge %.80s", ligands);
}

bool atom_is_in_water(const Atom *atom) {
    return residue_classify(atom->residue_name, &(int){0}) == RESIDUE_WATER;
}

int atom_bearer(const Structure *structure, const Graph *bonds, int atom) {
    for (int i = 0; structure->atoms[atom].number == HYDROGEN && i < graph_degree(bonds, atom); i++)
        if (structure->atoms[graph_neighbours(bonds, atom)[i]].number > HYDROGEN)
            return graph_neighbours(bonds, atom)[i];
    return atom;
}

bool atom_is_backbone(const Structure *structure, const Graph *bonds, int atom) {
    return words_contain("N CA C O OXT",
                         structure->atoms[atom_bearer(structure, bonds, atom)].name);
}

bool residue_has_backbone(const Structure *structure, int start) {
    int end = structure_residue_end(structure, start);
    int alpha = structure_find(structure, start, end, "CA");
    return alpha >= 0 && structure->atoms[alpha].number == CARBON &&
           structure_find(structure, start, end, "N") >= 0 &&
           structure_find(structure, start, end, "C") >= 0;
}
