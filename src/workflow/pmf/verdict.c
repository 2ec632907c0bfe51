/* The checks that decide whether to believe a profile. */
#include "workflow/pmf/pmf.h"

#include "chem/element.h"
#include "workflow/bond_changes.h"
#include "workflow/dry_site.h"
#include "workflow/pmf/placement.h"

/* The least that Klimovich, Shirts and Mobley accept (J. Comput. Aided Mol. Des. 29, 397, 2015). */
#define LEAST_OVERLAP 0.03
/* A jump takes a mean further than this, and than so many of the two standard deviations together.
 */
#define LEAST_JUMP (0.3 * BOHR_PER_ANGSTROM)
#define JUMP_IN_SPREADS 2.0
#define OWN_STEP 4.0 /* kT: a barrier that makes a step, and not only a rough basin */

#define MORE_TIME "raise --max-time-ps, or --target-error"
#define STEP_BY_STEP                                                                               \
    "the step may have an intermediate: find it with `mlmm all --refine-path`, and take each "     \
    "step alone"
#define OTHER_COORDINATE                                                                           \
    "the coordinate misses a part of the reaction: start from the path of a verified `mlmm all "   \
    "--tsopt`, with --from, or give a combination of distances that includes that one"

void pmf_record(PmfResult *result, const char *name, bool passed, const char *hint,
                const char *format, ...) {
    va_list args;
    va_start(args, format);
    PmfCheck check = {name, passed, g_strdup_vprintf(format, args), hint};
    va_end(args);
    g_array_append_val(result->checks, check);
    log_line(result->umbrella.task->log, LOG_MILESTONE, "%s %s: %s", passed ? "Passed" : "FAILED",
             name, check.detail);
}

/* "-1.25 Å". */
static AtomLabel place_of(const Umbrella *umbrella, double value) {
    const ReactionCoordinate *coordinate = &umbrella->coordinate;
    AtomLabel label;
    g_snprintf(label.text, sizeof label.text, "%.2f %s",
               coordinate->direction * value * variable_scale(&coordinate->variable),
               variable_unit(&coordinate->variable));
    return label;
}

static void check_side_reactions(PmfResult *result) {
    const Umbrella *umbrella = &result->umbrella;
    for (guint i = 0; i < result->windows->len; i++) {
        const Window *window = result->windows->pdata[i];
        if (!reaction_watch_has_seen(&window->watch))
            continue;
        g_autofree char *change =
            reaction_watch_describe(&window->watch, task_system(umbrella->task));
        if (pmf_window_went_astray(umbrella, window)) {
            pmf_record(result, "reaction", false,
                       "look at side_reaction.xyz; if that change belongs to the step, add its "
                       "bond to --scan-lists, and if not, start from a verified `mlmm all --tsopt` "
                       "with --from, check the protonation, or leave the group that takes or gives "
                       "the atom out of the QM region",
                       "in the window at %s the QM region also %s",
                       place_of(umbrella, window->centre).text, change);
            return;
        }
        log_warning(
            umbrella->task->log,
            "the window at %s, beyond the reaction, is left out, for there the QM region %s",
            place_of(umbrella, window->centre).text, change);
    }
}

static bool check_electrons(PmfResult *result, Error *error) {
    const Umbrella *umbrella = &result->umbrella;
    const Task *task = umbrella->task;
    if (!task->calculator->engine || !(task->calculator->engine->traits & QM_SMEARS))
        return true;
    double excited = 0;
    double gap = INFINITY;
    for (int state = 0; state < 3; state++) {
        g_autofree double *x =
            md_state_geometry(&pmf_window_of_state(result, state)->state, umbrella->dynamics);
        if (!task_review_at(task, x, error))
            return false;
        g_auto(QmAnalysis) analysis = qm_analyse(task->calculator->state);
        excited = fmax(excited, analysis.excited_electrons);
        gap = task->output->gap = fmin(gap, analysis.gap);
    }
    pmf_record(result, "electrons", excited <= MOST_EXCITED_ELECTRONS,
               "check the QM region's charge, multiplicity and protonation, and give its charged "
               "groups their partners or solvent",
               excited <= MOST_EXCITED_ELECTRONS
                   ? "they fill whole orbitals, with a HOMO-LUMO gap of %.2f eV or more"
                   : "they leak: the HOMO-LUMO gap falls to %.2f eV",
               gap * EV_PER_HARTREE);
    return true;
}

static void check_solvent(PmfResult *result) {
    const Umbrella *umbrella = &result->umbrella;
    const System *system = task_system(umbrella->task);
    result->remedy = dry_site_remedy(system, umbrella->reactant);
    if (result->remedy)
        pmf_record(result, "solvent", !dry_site_spoils_barrier(system), result->remedy,
                   DRY_SITE_FINDING);
}

static double mean_distance(const Umbrella *umbrella, const Window *window, const int atoms[2]) {
    for (guint i = 0; i < umbrella->hidden->len; i++) {
        Edge pair = g_array_index(umbrella->hidden, Edge, i);
        if (MIN(pair.a, pair.b) == MIN(atoms[0], atoms[1]) &&
            MAX(pair.a, pair.b) == MAX(atoms[0], atoms[1]))
            return window_hidden_distance(window, i).mean;
    }
    return NAN;
}

static void check_bonds(PmfResult *result) {
    const Umbrella *umbrella = &result->umbrella;
    const CollectiveVariable *variable = &umbrella->coordinate.variable;
    const System *system = task_system(umbrella->task);
    BondRule rule = umbrella->task->bonds;
    for (int i = 0; i < variable->n_atoms; i++) {
        const int *atoms = variable->atoms + i / 2 * 2;
        int side = i % 2;
        double limit = rule.factor * (element_radius(system->numbers[atoms[0]]) +
                                      element_radius(system->numbers[atoms[1]]));
        double distance = mean_distance(umbrella, pmf_window_of_state(result, 2 * side), atoms);
        bool is_bond = (variable->weights[i / 2] < 0) == side;
        if (is_bond ? distance < limit : distance > (1 - rule.margin) * limit)
            continue;
        g_autofree char *label = pair_label_with_names(system, atoms);
        pmf_record(result, "bonds", false, STEP_BY_STEP,
                   "in the %s's basin %s is %.2f Å long, where it should be %s",
                   side ? "product" : "reactant", label, distance * ANGSTROM_PER_BOHR,
                   is_bond ? "a bond" : "no bond");
        return;
    }
    pmf_record(result, "bonds", true, NULL,
               "the two basins have the bonds of the reactant and of the product");
}

/* Beyond a top of its own, the lowest minimum is an intermediate, and no conformer of the reactant.
 */
static void check_intermediate(PmfResult *result) {
    const Umbrella *umbrella = &result->umbrella;
    const FreeEnergyProfile *profile = &result->analysis.profile;
    double lowest = INFINITY;
    double rise = 0;
    for (int i = 0; i < profile->reactant; i++) {
        lowest = fmin(lowest, profile->energies[i]);
        if (profile->values[i] > umbrella->coordinate.start && isfinite(profile->energies[i]))
            rise = fmax(rise, profile->energies[i] - lowest);
    }
    if (rise > OWN_STEP * umbrella->kt)
        pmf_record(result, "barrier", false, STEP_BY_STEP,
                   "it counts from an intermediate at %s, as does the reaction's free energy",
                   place_of(umbrella, profile->values[profile->reactant]).text);
}

static void check_overlap(PmfResult *result) {
    double least = INFINITY;
    double place = NAN;
    for (int r = 0; r < result->analysis.n_replicas; r++) {
        const ReplicaAnalysis *replica = &result->analysis.replicas[r];
        const Moments *moments = replica->survey.moments;
        for (int i = 1; i < replica->survey.n; i++) {
            double overlap = mbar_overlap(replica->mbar, i);
            place = overlap < least ? (moments[i - 1].mean + moments[i].mean) / 2 : place;
            least = fmin(least, overlap);
        }
    }
    if (!isnan(place))
        pmf_record(result, "overlap", least >= LEAST_OVERLAP, OTHER_COORDINATE,
                   "the least between neighbouring windows is %.3f, at %s; %.2f is needed", least,
                   place_of(&result->umbrella, place).text, LEAST_OVERLAP);
}

/* The first from window `first` to its neighbour, up to `last`; or NULL. The caller frees it. */
static char *find_jump(const Umbrella *umbrella, const Survey *survey, int first, int last) {
    for (int i = first; i < last; i++)
        for (guint k = 0; k < umbrella->hidden->len; k++) {
            Moments a = window_hidden_distance(survey->windows[i], k);
            Moments b = window_hidden_distance(survey->windows[i + 1], k);
            if (!(fabs(a.mean - b.mean) >
                  fmax(LEAST_JUMP, JUMP_IN_SPREADS * (sqrt(a.variance) + sqrt(b.variance)))))
                continue;
            Edge pair = g_array_index(umbrella->hidden, Edge, k);
            g_autofree char *label =
                pair_label_with_names(task_system(umbrella->task), (int[]){pair.a, pair.b});
            return g_strdup_printf(
                "the distance %s jumps from %.2f to %.2f Å between the windows at %s and %s", label,
                a.mean * ANGSTROM_PER_BOHR, b.mean * ANGSTROM_PER_BOHR,
                place_of(umbrella, survey->moments[i].mean).text,
                place_of(umbrella, survey->moments[i + 1].mean).text);
        }
    return NULL;
}

/* One of the jumps before the top, or beyond it, if most replicas have one there. A slow motion
 * that a few happen to catch shows in their spread. The caller frees it. */
static char *find_common_jump(const PmfResult *result, bool beyond) {
    const FreeEnergyProfile *profile = &result->analysis.profile;
    g_autoptr(GPtrArray) jumps = strings_new();
    for (int r = 0; r < result->analysis.n_replicas; r++) {
        const Survey *survey = &result->analysis.replicas[r].survey;
        int bounds[] = {
            survey_nearest(survey, profile->values[profile->reactant]),
            MIN(survey_nearest(survey, profile->values[profile->top]) + 2, survey->n - 1),
            survey_nearest(survey, profile->values[profile->product])};
        char *jump = find_jump(&result->umbrella, survey, bounds[beyond], bounds[beyond + 1]);
        if (jump)
            g_ptr_array_add(jumps, jump);
    }
    return 2 * (int)jumps->len > result->analysis.n_replicas ? g_strdup(jumps->pdata[0]) : NULL;
}

/* Beyond the top a jump spoils only the reaction's free energy, and behind the reactant nothing. */
static void check_hidden(PmfResult *result) {
    g_autofree char *before = find_common_jump(result, false);
    g_autofree char *after = find_common_jump(result, true);
    pmf_record(
        result, "hidden coordinates", !before, OTHER_COORDINATE, "%s",
        before
            ? before
            : "no distance near the reaction jumps between neighbouring windows in most replicas");
    if (after)
        log_warning(
            result->umbrella.task->log,
            "beyond the top %s, so the reaction's free energy is less sure than its error says",
            after);
}

static void check_statistics(const PmfOptions *options, PmfResult *result) {
    const PmfAnalysis *analysis = &result->analysis;
    double error = sqrt(analysis->barrier.variance);
    pmf_record(result, "halves", pmf_halves_agree(analysis, options->kt),
               "the environment is still settling: equilibrate it with `mlmm md` first, or raise "
               "--window-time-ps and --max-time-ps",
               "the first half of the samples gives %.2f kcal/mol, and the second %.2f",
               analysis->halves[0] * KCAL_PER_HARTREE, analysis->halves[1] * KCAL_PER_HARTREE);
    pmf_record(result, "error", error <= options->target_error, MORE_TIME,
               "the standard error is %.2f kcal/mol after %.0f ps, and %g is asked",
               error * KCAL_PER_HARTREE, result->time / TIME_PER_PICOSECOND,
               options->target_error * KCAL_PER_HARTREE);
}

static void warn_of_open_basins(const PmfResult *result) {
    const Umbrella *umbrella = &result->umbrella;
    const Survey *survey = &result->analysis.survey;
    for (int side = 0; side < 2; side++)
        if (!placement_holds_basin(umbrella, survey, side))
            log_warning(umbrella->task->log, "the %s's basin is still open at %s, %s",
                        side ? "product" : "reactant",
                        place_of(umbrella, survey->moments[side * (survey->n - 1)].mean).text,
                        umbrella->coordinate.reach > 0
                            ? "as when two molecules part or one unfolds: it counts as far as "
                              "that, with no correction to a standard concentration"
                            : "where the range ends, and counts only as far as that: widen the "
                              "range, or give the product's value alone");
}

bool pmf_judge(const PmfOptions *options, PmfResult *result, Error *error) {
    if (pmf_has_barrier(result) && !check_electrons(result, error))
        return false;
    check_solvent(result);
    check_side_reactions(result);
    if (!result->analysis.mbar)
        return true;
    check_overlap(result);
    if (!pmf_has_barrier(result)) {
        pmf_record(result, "barrier", false,
                   "the product may not be stable at this level, or the coordinate may stop short "
                   "of it: check it with `mlmm all`",
                   "the profile has no top from which it falls both ways");
        return true;
    }
    check_intermediate(result);
    if (result->umbrella.coordinate.changes_bonds)
        check_bonds(result);
    check_hidden(result);
    check_statistics(options, result);
    warn_of_open_basins(result);
    return true;
}

const PmfCheck *pmf_first_failure(const PmfResult *result) {
    for (guint i = 0; i < result->checks->len; i++)
        if (!g_array_index(result->checks, PmfCheck, i).passed)
            return &g_array_index(result->checks, PmfCheck, i);
    return NULL;
}
