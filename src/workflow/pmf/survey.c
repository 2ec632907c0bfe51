#include "workflow/pmf/survey.h"

Survey survey_new(const Umbrella *umbrella, const GPtrArray *windows) {
    Survey survey = {0, g_new(Window *, windows->len + 1), g_new(UmbrellaSamples, windows->len + 1),
                     g_new(Moments, windows->len + 1)};
    for (guint i = 0; i < windows->len; i++) {
        Window *window = windows->pdata[i];
        if (window->retired)
            continue;
        UmbrellaSamples samples = window_samples(umbrella, window);
        Moments moments = series_moments(samples.values, samples.n_values);
        int place = survey.n++;
        for (; place > 0 && survey.moments[place - 1].mean > moments.mean; place--) {
            survey.windows[place] = survey.windows[place - 1];
            survey.samples[place] = survey.samples[place - 1];
            survey.moments[place] = survey.moments[place - 1];
        }
        survey.windows[place] = window;
        survey.samples[place] = samples;
        survey.moments[place] = moments;
    }
    return survey;
}

void survey_clear(Survey *survey) {
    g_free((void *)survey->windows);
    g_free(survey->samples);
    g_free(survey->moments);
    *survey = (Survey){0};
}

int survey_nearest(const Survey *survey, double value) {
    int nearest = 0;
    for (int i = 1; i < survey->n; i++)
        if (fabs(survey->moments[i].mean - value) < fabs(survey->moments[nearest].mean - value))
            nearest = i;
    return nearest;
}
