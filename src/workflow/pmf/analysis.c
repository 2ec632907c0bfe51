#include "workflow/pmf/analysis.h"

#include "math/vector.h"
#include "md/window_scatter.h"
#include "workflow/pmf/replicas.h"

#define MOST_GROWTH 2.0 /* of a window in one round, for its variance is only an estimate */
#define MARGIN 1.15     /* on the time that should just do */
#define GROWTH_UNTIL_HALVES_AGREE 1.5
#define LEAST_DISAGREEMENT 0.5 /* kT */

enum { NEIGHBOURS = 2 };

static double barrier_of_half(const Umbrella *umbrella, const PmfAnalysis *analysis, double speed,
                              int half) {
    const Survey *survey = &analysis->survey;
    g_autofree UmbrellaSamples *samples = g_new(UmbrellaSamples, survey->n);
    for (int i = 0; i < survey->n; i++) {
        samples[i] = survey->samples[i];
        samples[i].n_values /= 2;
        samples[i].values += half * samples[i].n_values;
    }
    g_autoptr(Mbar) mbar = mbar_new(samples, survey->n, umbrella->kt);
    return profile_barrier(&analysis->profile, mbar, speed, umbrella->block, NULL).value;
}

static ReplicaAnalysis *analyse_replicas(const Umbrella *umbrella, const GPtrArray *replicas) {
    ReplicaAnalysis *analyses = g_new(ReplicaAnalysis, replicas->len);
    for (guint i = 0; i < replicas->len; i++) {
        Survey survey = survey_new(umbrella, replicas->pdata[i]);
        analyses[i] =
            (ReplicaAnalysis){survey, mbar_new(survey.samples, survey.n, umbrella->kt), NAN, NAN};
    }
    return analyses;
}

static void compare_replicas(PmfAnalysis *analysis, double speed, int block) {
    int n = analysis->n_replicas;
    g_autofree double *values = vector_new(2 * (size_t)n);
    Estimate *estimates[] = {&analysis->barrier, &analysis->reaction_energy};
    for (int i = 0; i < n; i++) {
        ReplicaAnalysis *own = &analysis->replicas[i];
        values[i] = own->barrier =
            profile_barrier(&analysis->profile, own->mbar, speed, block, NULL).value;
        values[n + i] = own->reaction_energy =
            profile_reaction_energy(&analysis->profile, own->mbar, block, NULL).value;
    }
    for (int k = 0; k < 2; k++) {
        analysis->within[k] = estimates[k]->variance;
        analysis->between[k] = independent_variance_of_mean(values + k * n, n);
        estimates[k]->variance = fmax(analysis->within[k], analysis->between[k]);
    }
}

PmfAnalysis pmf_analyse(const Umbrella *umbrella, const GPtrArray *replicas) {
    const ReactionCoordinate *coordinate = &umbrella->coordinate;
    g_autoptr(GPtrArray) windows = replicas_windows(replicas);
    PmfAnalysis analysis = {.survey = survey_new(umbrella, windows),
                            .n_replicas = (int)replicas->len,
                            .replicas = analyse_replicas(umbrella, replicas)};
    const Survey *survey = &analysis.survey;
    const Mbar *mbar = analysis.mbar = mbar_new(survey->samples, survey->n, umbrella->kt);
    analysis.mbar->scatter =
        window_scatter(survey->samples, survey->n, umbrella->kt, umbrella->block);
    analysis.profile = profile_new(
        mbar, (ProfileOptions){coordinate->start, coordinate->end, coordinate->width / 3});
    const FreeEnergyProfile *profile = &analysis.profile;
    if (profile->top < 0)
        return analysis;
    double speed =
        window_speed(survey->windows[survey_nearest(survey, profile->values[profile->top])]);
    for (int i = 0; i < 2; i++) {
        analysis.variances[i] = vector_new((size_t)survey->n);
        analysis.halves[i] = barrier_of_half(umbrella, &analysis, speed, i);
    }
    analysis.barrier =
        profile_barrier(profile, mbar, speed, umbrella->block, analysis.variances[0]);
    analysis.reaction_energy =
        profile_reaction_energy(profile, mbar, umbrella->block, analysis.variances[1]);
    compare_replicas(&analysis, speed, umbrella->block);
    return analysis;
}

double *pmf_profile_errors(const Umbrella *umbrella, const PmfAnalysis *analysis) {
    const FreeEnergyProfile *profile = &analysis->profile;
    double *errors = profile_errors(profile, analysis->mbar, umbrella->block);
    g_autofree double *heights = vector_new((size_t)analysis->n_replicas);
    for (int point = 0; point < profile->n_points; point++) {
        for (int i = 0; i < analysis->n_replicas; i++)
            heights[i] = profile_height(profile, analysis->replicas[i].mbar, point);
        errors[point] =
            fmax(errors[point], sqrt(independent_variance_of_mean(heights, analysis->n_replicas)));
    }
    return errors;
}

void pmf_analysis_clear(PmfAnalysis *analysis) {
    for (int i = 0; i < analysis->n_replicas; i++) {
        survey_clear(&analysis->replicas[i].survey);
        mbar_free(analysis->replicas[i].mbar);
    }
    analysis->n_replicas = 0;
    g_clear_pointer(&analysis->replicas, g_free);
    survey_clear(&analysis->survey);
    g_clear_pointer(&analysis->mbar, mbar_free);
    profile_clear(&analysis->profile);
    g_clear_pointer(&analysis->variances[0], g_free);
    g_clear_pointer(&analysis->variances[1], g_free);
}

/* Their difference has twice the standard error that the windows' own samples give. */
bool pmf_halves_agree(const PmfAnalysis *analysis, double kt) {
    return fabs(analysis->halves[0] - analysis->halves[1]) <=
           fmax(2 * 2 * sqrt(analysis->within[0]), LEAST_DISAGREEMENT * kt);
}

/* Raises each of `factors` to what that window's samples must grow by. The least time in all gives
 * each a length in proportion to its spread, the root of its variance times its length. A spread
 * may be low by chance, so it is taken as at least half of the neighbours'. */
static void ask_for(const Survey *survey, const double *variances, double target, double *factors) {
    g_autofree double *own = vector_new(2 * (size_t)survey->n);
    double *spreads = own + survey->n;
    if (cblas_dasum(survey->n, variances, 1) <= target * target)
        return;
    for (int i = 0; i < survey->n; i++)
        own[i] = sqrt(variances[i] * survey->samples[i].n_values);
    for (int i = 0; i < survey->n; i++) {
        int first = MAX(i - NEIGHBOURS, 0);
        int count = MIN(i + NEIGHBOURS + 1, survey->n) - first;
        spreads[i] = fmax(own[i], series_moments(own + first, count).mean / 2);
    }
    /* Windows that are long enough already take up less of the target than their share. */
    double scale = cblas_dasum(survey->n, spreads, 1) / (target * target);
    for (int round = 0; round < 40; round++) {
        double variance = 0;
        for (int i = 0; i < survey->n; i++)
            variance += own[i] * own[i] / fmax(scale * spreads[i], survey->samples[i].n_values);
        scale *= variance * MARGIN / (target * target);
    }
    for (int i = 0; i < survey->n; i++)
        factors[i] = fmax(factors[i], scale * spreads[i] / survey->samples[i].n_values);
}

bool pmf_allocate(const Umbrella *umbrella, const PmfAnalysis *analysis, double target,
                  int budget) {
    const Survey *survey = &analysis->survey;
    const FreeEnergyProfile *profile = &analysis->profile;
    if (profile->top < 0)
        return false;
    g_autofree double *more = vector_new((size_t)survey->n);
    ask_for(survey, analysis->variances[0], target, more);
    ask_for(survey, analysis->variances[1], REACTION_ENERGY_LATITUDE * target, more);
    int top = survey_nearest(survey, profile->values[profile->top]);
    for (int i = 0; i < survey->n; i++) {
        bool unsettled = i <= top + 1 && !pmf_halves_agree(analysis, umbrella->kt);
        double factor = CLAMP(more[i], unsettled ? GROWTH_UNTIL_HALVES_AGREE : 1, MOST_GROWTH);
        more[i] = ceil((factor - 1) * survey->samples[i].n_values / umbrella->block);
    }
    double share = fmin(1, budget / fmax(cblas_dasum(survey->n, more, 1), 1));
    bool any = false;
    for (int i = 0; i < survey->n; i++) {
        survey->windows[i]->goal += MAX((int)(share * more[i]), 0);
        any |= (int)(share * more[i]) > 0;
    }
    return any;
}

int pmf_replicas_wanted(const PmfAnalysis *analysis, double target) {
    double excess =
        fmax(analysis->between[0], analysis->between[1] / pow(REACTION_ENERGY_LATITUDE, 2)) /
        (target * target);
    return excess > 1 ? (int)ceil(analysis->n_replicas * (fmin(excess, MOST_GROWTH) - 1)) : 0;
}
