#include "workflow/pipeline/record.h"

StageRecord stage_record_new(StageKind kind, Frames *frames) {
    return (StageRecord){kind, .warnings = strings_new(), .files = strings_new(), .frames = frames,
                         .segments = g_array_new(FALSE, TRUE, sizeof(SegmentRecord))};
}

void stage_record_clear(StageRecord *record) {
    g_clear_pointer(&record->warnings, g_ptr_array_unref);
    g_clear_pointer(&record->files, g_ptr_array_unref);
    g_clear_pointer(&record->frames, frames_free);
    g_clear_pointer(&record->segments, g_array_unref);
    g_clear_pointer(&record->imaginary, g_array_unref);
}

static void archive_segments(Archive *archive, GArray *segments) {
    g_array_set_size(segments, archive_count(archive, segments->len));
    for (guint i = 0; i < segments->len; i++) {
        SegmentRecord *segment = &g_array_index(segments, SegmentRecord, i);
        segment->n_frames = archive_int(archive, segment->n_frames);
        segment->is_bridge = archive_int(archive, segment->is_bridge);
        segment->converged = archive_int(archive, segment->converged);
    }
}

static void archive_modes(Archive *archive, StageRecord *record) {
    if (!archive_int(archive, record->imaginary != NULL))
        return;
    if (!record->imaginary)
        record->imaginary = g_array_new(FALSE, TRUE, sizeof(double));
    g_array_set_size(record->imaginary, archive_count(archive, record->imaginary->len));
    archive_doubles(archive, (double *)record->imaginary->data, record->imaginary->len);
}

static void archive_basin(Archive *archive, BasinOutcome *basin) {
    basin->status = (BasinStatus)archive_int(archive, (int)basin->status);
    archive->broken |= basin->status >= N_BASIN_STATUSES;
    basin->moved = archive_int(archive, basin->moved);
    basin->n_searches = archive_int(archive, basin->n_searches);
    archive_double(archive, &basin->shift);
}

static void archive_fields(Archive *archive, StageRecord *record) {
    archive_double(archive, &record->seconds);
    record->n_gradients = archive_int(archive, record->n_gradients);
    archive_strings(archive, record->warnings);
    archive_strings(archive, record->files);
    archive_double(archive, &record->pocket_charge);
    record->input_matches = archive_int(archive, record->input_matches);
    record->n_unconverged = archive_int(archive, record->n_unconverged);
    archive_segments(archive, record->segments);
    record->status = (SearchStatus)archive_int(archive, (int)record->status);
    archive->broken |= record->status >= N_SEARCH_STATUSES;
    archive_modes(archive, record);
    for (int side = 0; side < 2; side++) {
        record->branches[side].converged = archive_int(archive, record->branches[side].converged);
        record->branches[side].n_frames = archive_int(archive, record->branches[side].n_frames);
    }
    archive_double(archive, &record->thermo.zero_point);
    archive_double(archive, &record->thermo.enthalpy);
    archive_double(archive, &record->thermo.free_energy);
    archive_double(archive, &record->thermo.entropy);
    archive_basin(archive, &record->basin);
    archive_doubles(archive, record->electrons.excited, G_N_ELEMENTS(record->electrons.excited));
    archive_double(archive, &record->electrons.gap);
}

void stage_record_archive(Archive *archive, void *state) {
    StageRecord *record = state;
    (archive->version == 1 ? stage_record_migrate : archive_fields)(archive, record);
    if (record->frames)
        frames_archive(archive, record->frames);
}
