/* How much room there is for a water's oxygen, anywhere within a sphere. */
#pragma once

#include "chem/structure.h"
#include "chem/units.h"

/* A place with more clearance than this is a cavity: 3.3 angstrom from water, and 3.8 from carbon.
 */
#define CAVITY_CLEARANCE (0.8 * BOHR_PER_ANGSTROM)
/* The nearest that a water's oxygen is put to another, or to nitrogen. */
#define POLAR_CONTACT (2.5 * BOHR_PER_ANGSTROM)

/* An atom displaces less water than lies within its contact distance, for the liquid is denser
 * around it. The partial volumes of water (30 cubic angstrom) and methane (62) are those of spheres
 * this much smaller. So a water that is no deeper than this in the solute is moved, and not lost.
 */
#define MOST_SHIFT (0.6 * BOHR_PER_ANGSTROM)

#define MOST_CLEARANCE (1.5 * BOHR_PER_ANGSTROM)

typedef struct Occupancy Occupancy;

Occupancy *occupancy_new(Vec centre, double radius);
void occupancy_free(Occupancy *occupancy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Occupancy, occupancy_free)

/* An atom of that element. Hydrogen, and whatever lies far outside, is passed over. */
void occupancy_add(Occupancy *occupancy, Vec position, int number);
/* Those of `mask`, or all if that is NULL, at the positions x. */
void occupancy_add_atoms(Occupancy *occupancy, const Structure *structure, const double *x,
                         const bool *mask);

/* How far an oxygen there would be from touching any atom; negative if it would clash. Values above
 * MOST_CLEARANCE all count as that. */
double occupancy_clearance(const Occupancy *occupancy, Vec position);

/* The volume of the cavities and the vacuum within `reach` of the atoms of `region`, in bohr^3. */
double empty_volume_near(const Structure *structure, const bool *region, double reach);

/* Of the atoms of `mask`: their centroid, and the distance of the farthest from a point. */
Vec centroid_of(const Structure *structure, const bool *mask);
double extent_from(const Structure *structure, const bool *mask, Vec centre);

/* Point `index` of a cube with an odd number n along each edge, in steps from its middle. */
static inline Vec grid_point(int index, int n) {
    int steps[] = {index % n - n / 2, index / n % n - n / 2, index / n / n - n / 2};
    return (Vec){steps[0], steps[1], steps[2]};
}
