#include "report/stages.h"

#include "base/system.h"
#include "report/frequencies.h"
#include "report/model.h"
#include "report/paths.h"
#include "report/scans.h"
#include "report/searches.h"
#include "report/single_point.h"

static bool write_summary(const Task *task, json_t *summary, Error *error) {
    g_autofree char *path = task_path(task, "result.json");
    report_task(task, summary);
    json_object_update_new(summary,
                           json_pack("{s:o, s:o}", "warnings", json_text_array(task->log->warnings),
                                     "elapsed_seconds",
                                     json_rounded(system_seconds() - task->output->started, 2)));
    return json_write(path, summary, error);
}

static bool write_scan(const Task *task, const ScanOptions *options, const ScanResult *result,
                       Error *error) {
    json_auto_t *summary = json_object();
    return report_scan(task, options, result, summary, error) &&
           write_summary(task, summary, error);
}

static bool write_tsopt(const Task *task, const TsoptOptions *options, const TsoptResult *result,
                        Error *error) {
    json_auto_t *summary = json_object();
    report_tsopt(task, options, result, summary);
    return write_summary(task, summary, error);
}

static bool write_irc(const Task *task, const IrcStageOptions *options, const IrcResult *result,
                      Error *error) {
    json_auto_t *summary = json_object();
    return report_irc(task, options, result, summary, error) && write_summary(task, summary, error);
}

static bool write_opt(const Task *task, const OptOptions *options, const OptResult *result,
                      Error *error) {
    json_auto_t *summary = json_object();
    report_opt(task, options, result, summary);
    return write_summary(task, summary, error);
}

static bool write_freq(const Task *task, const FreqOptions *options, const FreqResult *result,
                       Error *error) {
    json_auto_t *summary = json_object();
    return report_freq(task, options, result, summary, error) &&
           write_summary(task, summary, error);
}

static bool write_dft(const Task *task, const DftResult *result, Error *error) {
    json_auto_t *summary = json_object();
    report_dft_method(task, summary);
    return report_dft(task, result, summary, error) && write_summary(task, summary, error);
}

const StageObserver stage_reports = {write_scan, draw_segments, write_tsopt, write_irc,
                                     write_opt,  write_freq,    write_dft};
