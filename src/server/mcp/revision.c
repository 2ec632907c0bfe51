#include "server/mcp/revision.h"

#include <glib.h>

static const char *const names[] = {
    [REVISION_2024_11_05] = "2024-11-05", [REVISION_2025_03_26] = "2025-03-26",
    [REVISION_2025_06_18] = "2025-06-18", [REVISION_2025_11_25] = "2025-11-25",
    [REVISION_2026_07_28] = "2026-07-28",
};

Revision revision_by_name(const char *name) {
    for (int revision = REVISION_LATEST; revision > REVISION_NONE; revision--)
        if (g_strcmp0(name, names[revision]) == 0)
            return (Revision)revision;
    return REVISION_NONE;
}

const char *revision_name(Revision revision) {
    return names[revision];
}

json_t *revision_names(void) {
    json_t *list = json_array();
    for (int revision = REVISION_LATEST; revision > REVISION_NONE; revision--)
        json_array_append_new(list, json_string(names[revision]));
    return list;
}
