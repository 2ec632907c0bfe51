/* The SHA-256 of everything that an energy depends on. */
#pragma once

#include "qmmm/embedding_charges.h"
#include "workflow/model/level.h"
#include "workflow/model/system.h"

/* `charges` may be NULL. `hash` gets 64 hexadecimal digits and a NUL. */
void model_compute_hash(const System *system, const Level *level, const EmbeddingCharges *charges,
                        bool without_cmap, char *hash);
