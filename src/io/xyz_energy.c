/* An XYZ comment has no standard, and may hold a time, a version or a cell. A number is an energy
 * only where a program is known to put one: alone, in front, or behind a label. */
#include "chem/units.h"
#include "io/xyz.h"

#define HINT                                                                                       \
    "write the energy there, as `-76.4` or `energy = -76.4` in hartree, or compute it with -q"
#define NUMBER                                                                                     \
    "(?<number>(?:[-+]|−)?(?:(?:\\d+\\.\\d+|\\.\\d+)(?:[ed][-+]?\\d+)?|\\d+\\.?e[-+]?\\d+))(?!["   \
    "\\d.])"
#define UNIT "(?=[\\s(\\[]*(?<unit>[a-z][\\w./-]*)?)"
/* Of xtb, ORCA, CP2K, CREST, geomeTRIC, Molpro, Turbomole, Molden and ASE. */
#define LABEL "(?<![\\w./-])(?<!kinetic )(?:energy|e|e_?pot|e_?tot|scf done)"
#define LABELLED LABEL "\\s*(?:[(\\[](?<inner>[^)\\]]*)[)\\]])?\\s*[:=]?\\s*\"?" NUMBER UNIT
/* As Retort, pysisyphus, CREST and TeraChem write it. Text may follow only a negative number. */
#define LEADING "^\\s*(?=-|−|\\S+\\s*(?:[a-z][\\w./-]*)?[\\s,]*$)" NUMBER UNIT

static const struct {
    const char *names;
    double hartree; /* NAN: a unit, but not one of a molecule's energy */
} units[] = {
    {"hartree hartrees ha eh e_h au a.u. a.u", 1},
    {"ev", 1 / EV_PER_HARTREE},
    {"mev", 1e-3 / EV_PER_HARTREE},
    {"ry", 0.5},
    {"kcal kcal/mol", 1 / KCAL_PER_HARTREE},
    {"kj kj/mol", 1 / (4.184 * KCAL_PER_HARTREE)},
    {"cm-1 cm k fs ps ns ev/atom ev/a mha meh j", NAN},
};

static GMatchInfo *search(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    GMatchInfo *match = NULL;
    g_regex_match(regex, text, 0, &match);
    return match;
}

static bool holds(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* Leaves `hartree` alone, and returns false, if the group names no unit. */
static bool take_unit(const GMatchInfo *match, const char *group, double *hartree) {
    g_autofree char *name =
        g_match_info_matches(match) ? g_match_info_fetch_named(match, group) : NULL;
    for (size_t i = 0; name && i < G_N_ELEMENTS(units); i++)
        if (words_contain(units[i].names, name)) {
            *hartree = units[i].hartree;
            return true;
        }
    return false;
}

/* NAN if it is none after all. */
static double energy_in(const GMatchInfo *match, const char *comment, bool labelled) {
    g_autofree char *digits = g_match_info_fetch_named(match, "number");
    g_autofree char *word = g_match_info_fetch_named(match, "unit");
    g_autoptr(GString) number = g_string_new(digits);
    g_string_replace(number, "−", "-", 1);
    g_autoptr(GMatchInfo) key = search("\\b(?:energy_)?units?=\"?(?<unit>[\\w./-]+)", comment);
    double hartree = holds("\\b(Properties|Lattice|pbc)=", comment) ? 1 / EV_PER_HARTREE : 1;
    bool has_unit = take_unit(match, "unit", &hartree) || take_unit(match, "inner", &hartree) ||
                    take_unit(key, "unit", &hartree);
    double value = NAN;
    if (!span_to_double(span_of(number->str), &value) ||
        (!labelled && value >= 0 && !has_unit && word && word[0]))
        return NAN;
    return value * hartree;
}

bool xyz_comment_energy(Span comment, double *energy, Error *error) {
    g_autofree char *text = g_strndup(comment.data, comment.length);
    g_autoptr(GMatchInfo) labelled = search(LABELLED, text);
    g_autoptr(GMatchInfo) leading = search(LEADING, text);
    *energy = NAN;
    if (g_match_info_matches(labelled))
        *energy = energy_in(labelled, text, true);
    else if (g_match_info_matches(leading))
        *energy = energy_in(leading, text, false);
    const char *fault = isnan(*energy) ? "holds no energy" : NULL;
    if (g_match_info_matches(labelled) && g_match_info_next(labelled, NULL))
        fault = "holds several energies";
    else if (holds("\tEnergy: +-?\\d+\\.\\d{7}\\s*$", text))
        fault = "is Open Babel's, whose unit depends on where the energy came from";
    else if (*energy >= 0 && holds("^ *energy: +\\S+ +xtb: ", text))
        fault = "is that of xtb's path finder, whose energies are relative and in kcal/mol";
    return !fault ||
           fail(error, ERROR_INPUT, HINT, "its comment line, '%.*s', %s", SPAN_ARG(comment), fault);
}
