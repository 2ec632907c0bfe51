/* What keeps each image of a whole path in its place: where the two methods differ. */
#pragma once

#include "path/chain.h"

NodeConstraint path_constraint(const Path *path, int index, const Metric *metric,
                               const PathOptions *options);

/* Where the image belongs, for even spacing between the fixed ones: 3.25 is a quarter of the way
 * from image 3 to image 4. */
double path_place(const Path *path, int index, const Metric *metric, const PathOptions *options);
