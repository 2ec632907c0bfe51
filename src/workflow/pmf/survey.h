/* The windows that count, in the order of their means, as they stand between two rounds. */
#pragma once

#include "workflow/pmf/window.h"

typedef struct {
    int n;
    Window **windows;
    UmbrellaSamples *samples;
    Moments *moments; /* of those samples */
} Survey;

/* Of a GPtrArray of Window. It is outdated once any of them runs. */
Survey survey_new(const Umbrella *umbrella, const GPtrArray *windows);
void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

/* The one whose mean is nearest. */
int survey_nearest(const Survey *survey, double value);
/* The slope of the free energy at a window's mean, which its bias balances. */
static inline double survey_slope(const Survey *survey, int index) {
    return survey->samples[index].k * (survey->samples[index].centre - survey->moments[index].mean);
}
