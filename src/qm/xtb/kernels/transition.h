#pragma once

#include "math/lanes.h"
#include "qm/xtb/transition_ops.h"

static double *transition_elements(const Basis *basis, const Transition *t, bool by_shell,
                                   double *elements) {
    for (const AtomGroup *group = basis->groups; group < basis->groups + basis->n_groups; group++) {
        const XtbElement *element = group->species->element;
        int at = group->first_orbital;
        Lanes sum = {0};
        for (int s = 0; s < element->n_shells; s++) {
            for (int k = 0; k <= 2 * element->shells[s].l; k++, at += group->count)
                sum += lanes_load(t->coefficients[0] + at) * lanes_load(t->halves[1] + at) +
                       lanes_load(t->coefficients[1] + at) * lanes_load(t->halves[0] + at);
            if (!by_shell && s + 1 < element->n_shells)
                continue;
            lanes_store(elements, t->factor * sum);
            elements += group->count;
            sum = (Lanes){0};
        }
    }
    return elements;
}
