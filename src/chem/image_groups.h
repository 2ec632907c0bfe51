/* Groups of atoms whose periodic images are fixed relative to each other: disjoint sets in which
 * each member knows its image. */
#pragma once

#include "chem/periodic_pairs.h"

typedef struct {
    int *parent;
    int *size;   /* of the group, at its root */
    Vec *offset; /* an atom's image minus its parent's; at a root, its own */
} ImageGroups;

/* Each atom alone, in the image (0, 0, 0). */
ImageGroups image_groups_new(int n_atoms);
ImageGroups image_groups_copy(const ImageGroups *groups, int n_atoms);
void image_groups_clear(ImageGroups *groups);

/* The atom that stands for the group. */
int group_root(const ImageGroups *groups, int atom);
Vec group_image(const ImageGroups *groups, int atom);
/* Adds `image` to that of every atom in the group. */
void group_move(ImageGroups *groups, int atom, Vec image);

/* Makes one group of the two, with this image of b beside a. Does nothing if they are one. */
void groups_join(ImageGroups *groups, int a, int b, Vec image);
/* Joins groups in the images in which their pairs weigh the most, the heaviest first (Kruskal's
 * spanning tree). `weights` is by pair, and 0 leaves one out. */
void groups_join_by_weight(ImageGroups *groups, const GArray *pairs, const double *weights);
