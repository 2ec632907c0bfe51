/* A stage's checkpoint of version 1 holds that stage's summary, as JSON. A field that is missing
 * makes the checkpoint broken. */
#include "base/json.h"
#include "workflow/pipeline/record.h"

static void read_strings(const json_t *list, GPtrArray *strings) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)))
            g_ptr_array_add(strings, g_strdup(json_string_value(json_array_get(list, i))));
}

static bool read_status(const json_t *summary, StageRecord *record) {
    for (record->status = 0; record->status < N_SEARCH_STATUSES; record->status++)
        if (g_strcmp0(json_get_string(summary, "status"), search_status_names[record->status]) == 0)
            return true;
    return false;
}

static bool read_modes(const json_t *summary, StageRecord *record) {
    const json_t *list = json_object_get(summary, "imaginary_frequencies_cm");
    if (json_is_array(list))
        record->imaginary = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < json_array_size(list); i++)
        g_array_append_vals(record->imaginary,
                            &(double){json_number_value(json_array_get(list, i))}, 1);
    return list != NULL;
}

static bool read_path(json_t *summary, StageRecord *record) {
    json_t *segments = NULL;
    json_t *files = NULL;
    int converged = 0;
    if (json_unpack(summary, "{s:b, s:o, s:o}", "converged", &converged, "segments", &segments,
                    "files", &files) != 0)
        return false;
    record->status = converged ? SEARCH_CONVERGED : SEARCH_NOT_CONVERGED;
    for (size_t i = 0; i < json_array_size(segments); i++) {
        const char *kind = NULL;
        int n_frames = 0;
        if (json_unpack(json_array_get(segments, i), "{s:i, s:s, s:b}", "n_images", &n_frames,
                        "kind", &kind, "converged", &converged) != 0)
            return false;
        g_array_append_vals(record->segments,
                            &(SegmentRecord){n_frames, g_str_equal(kind, "bridge"), converged}, 1);
    }
    const char *key = NULL;
    json_t *name = NULL;
    json_object_foreach (files, key, name)
        if (json_is_string(name))
            g_ptr_array_add(record->files, g_strdup(json_string_value(name)));
    return true;
}

static bool read_irc(json_t *summary, StageRecord *record) {
    int converged[2] = {0, 0};
    bool whole =
        json_unpack(summary, "{s:b, s:i, s:b, s:i}", "forward_converged", &converged[0],
                    "n_frames_forward", &record->branches[0].n_frames, "backward_converged",
                    &converged[1], "n_frames_backward", &record->branches[1].n_frames) == 0;
    for (int side = 0; side < 2; side++)
        record->branches[side].converged = converged[side];
    return whole;
}

static bool read_thermo(json_t *summary, Thermo *thermo) {
    bool whole = json_unpack(summary, "{s:{s:F, s:F, s:F, s:F}}", "thermochemistry", "zpe_ha",
                             &thermo->zero_point, "thermal_correction_enthalpy_ha",
                             &thermo->enthalpy, "thermal_correction_free_energy_ha",
                             &thermo->free_energy, "S_cal_per_mol_K", &thermo->entropy) == 0;
    thermo->entropy /= CAL_PER_HARTREE;
    return whole;
}

static bool read_findings(json_t *summary, StageRecord *record) {
    const json_t *matches = json_object_get(summary, "input_matches");
    switch (record->kind) {
    case STAGE_EXTRACT:
        return json_unpack(summary, "{s:F}", "total_charge", &record->pocket_charge) == 0;
    case STAGE_TOPOLOGY:
        record->input_matches = json_is_true(matches);
        return matches != NULL;
    case STAGE_SCAN:
        return json_unpack(summary, "{s:i}", "n_unconverged", &record->n_unconverged) == 0;
    case STAGE_PATH:
        return read_path(summary, record);
    case STAGE_TS:
        return read_status(summary, record) && read_modes(summary, record);
    case STAGE_IRC:
        return read_irc(summary, record);
    case STAGE_MINIMUM:
        return read_status(summary, record);
    case STAGE_FREQ:
        return read_modes(summary, record) && record->imaginary &&
               read_thermo(summary, &record->thermo);
    case STAGE_DFT:
    case STAGE_BASIN:
    case STAGE_ELECTRONS:
        break;
    }
    return true;
}

void stage_record_migrate(Archive *archive, StageRecord *record) {
    g_autoptr(GString) text = g_string_new("");
    archive_text(archive, text);
    json_auto_t *summary = json_loadb(text->str, text->len, 0, NULL);
    read_strings(json_object_get(summary, "warnings"), record->warnings);
    archive->broken |= json_unpack(summary, "{s:F, s:i}", "elapsed_seconds", &record->seconds,
                                   "n_gradient_calls", &record->n_gradients) != 0 ||
                       !read_findings(summary, record);
}
