/* The summaries and figures of paths. */
#pragma once

#include "report/diagram.h"
#include "workflow/path/path_splitting.h"

bool report_path(const Task *task, const MepOptions *options, const PathResult *result,
                 json_t *summary, Error *error);

/* The level diagram of the segments, for energies from segments_profile. */
Diagram segments_diagram(const Task *task, const SegmentsResult *result, const GArray *profile);
/* Draws that and the energy along the whole path. */
bool draw_segments(const Task *task, const SegmentsResult *result, Error *error);
/* Also appends the segments and their diagram to `text`, for summary.log. */
void report_segments(const Task *task, const SegmentsResult *result, json_t *summary,
                     GString *text);
/* What any entry for a segment starts with: its index, tag, kind and bond changes. */
json_t *describe_segment_head(const Task *task, const Segment *segment, int index);
