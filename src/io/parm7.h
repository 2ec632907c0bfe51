/* Amber topologies (parm7, prmtop). What a file holds and Retort does not evaluate is named: in a
 * refusal, or among the topology's cautions. */
#pragma once

#include "chem/topology.h"

Topology *parm7_parse(const GString *text, const char *path, Error *error);
Topology *parm7_read(const char *path, Error *error);
