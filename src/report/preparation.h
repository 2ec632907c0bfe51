/* The summaries of the commands that prepare a model. */
#pragma once

#include "base/json.h"
#include "prep/altlocs.h"
#include "prep/elements.h"
#include "prep/extract.h"
#include "prep/oniom_import.h"
#include "prep/structures.h"
#include "prep/topology.h"
#include "workflow/check.h"
#include "workflow/oniom_export.h"

void report_layers(const LayerCounts *layers, json_t *summary);
void report_extract(const ExtractOptions *options, const ExtractResult *result, json_t *summary);
/* After a failure, too, the ligands that were met can be listed. */
void report_ligands(const TopologyResult *result, json_t *summary);
void report_topology(const TopologyOptions *options, const TopologyResult *result, json_t *summary);
void report_check(const CheckResult *result, json_t *summary);

void report_altlocs(const AltlocResult *result, json_t *summary);
void report_elements(const ElementOptions *options, const ElementResult *result, json_t *summary);
/* `program` is as oniom_input_mode gives it. */
void report_export(const char *program, const ExportOptions *options, const ExportResult *result,
                   json_t *summary);
void report_import(const char *program, const ImportResult *result, json_t *summary);
