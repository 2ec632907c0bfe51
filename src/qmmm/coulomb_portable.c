#include "qmmm/coulomb_body.h"

double coulomb_row_portable(CoulombSites sites, CoulombAtom atom, Vec *own) {
    return coulomb_row(sites, atom, own);
}
