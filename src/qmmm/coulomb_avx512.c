#include "qmmm/coulomb_body.h"

double coulomb_row_avx512(CoulombSites sites, CoulombAtom atom, Vec *own) {
    return coulomb_row(sites, atom, own);
}
