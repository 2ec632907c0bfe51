/* A disk that fills while a run goes on must not keep its end from being recorded. So room for that
 * record is taken at the start, as a file beside the one that it will replace. */
#pragma once

#include "base/json.h"

bool reserve_room(const char *path, Error *error);
/* As json_write, but into the room that was reserved if there is no other. The room is given up. */
bool reserve_write(const char *path, const json_t *value, Error *error);
void reserve_release(const char *path);
