/* The figure of a page in which the structure moves along an energy profile (pages/viewer.js). */
#pragma once

#include "base/json.h"
#include "workflow/task.h"

/* For page_add_scripts. */
#define VIEWER_SCRIPTS "libraries/3dmol pages/structure pages/viewer"

/* One sequence of frames, which the reader can choose. */
typedef struct {
    char *title;
    Frames *frames;
    GArray *marks; /* of SceneMark; the viewer opens on the first top */
    GArray *bonds; /* of BondChange */
    /* The curve beside it: {x_label, y_label, x, y}, perhaps `errors`, and `places`, which is each
     * frame's x. If it is NULL, the frames' own energies are drawn, if they have any. */
    json_t *profile;
} Scene;

typedef struct {
    int frame;
    const char *label; /* it must outlive the scene */
    bool is_top;
} SceneMark;

/* An array of Scene that frees them. */
GPtrArray *scenes_new(void);
/* Takes ownership of the title, the frames and the bonds, which may be NULL. */
Scene *scenes_add(GPtrArray *scenes, char *title, Frames *frames, GArray *bonds);
void scene_mark(Scene *scene, int frame, const char *label, bool is_top);

/* Appends it to a page. There must be a scene. It is drawn around the QM region, or without one
 * around the residues of the first scene's bonds.
 * `effects` may be NULL. It has a value in kcal/mol or NAN at each residue's first atom, by which
 * the residues are coloured; the leading ones are shown even if they are not near. */
void viewer_add(GString *page, const Task *task, const GPtrArray *scenes, const double *effects);
