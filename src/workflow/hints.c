#include "workflow/hints.h"

static const char *search_hint(const SearchResult *search) {
    return search->status == SEARCH_STALLED
               ? "start again from final_geometry.xyz with another --opt-mode, and look for clashes"
               : "carry on from final_geometry.xyz, or raise --max-cycles";
}

const char *opt_hint(const OptResult *result) {
    if (result->search.status != SEARCH_CONVERGED)
        return search_hint(&result->search);
    return result->status == SEARCH_CONVERGED
               ? NULL
               : "carry on from final_geometry.xyz with --flatten and a tighter --thresh";
}

const char *tsopt_hint(const TsoptResult *result) {
    if (result->search.status != SEARCH_CONVERGED)
        return search_hint(&result->search);
    if (result->status != SEARCH_NOT_CONVERGED)
        return NULL;
    return result->imaginary->len
               ? "carry on from final_geometry.xyz with --flatten, to shed the surplus modes"
               : "start nearer the top of a scan or a path, or give --ref-mode";
}

const char *irc_hint(const IrcResult *result) {
    for (const IrcBranchResult *branch = result->branches; branch < result->branches + 2; branch++)
        if (branch->followed && !branch->converged)
            return branch->status == IRC_OUT_OF_STEPS
                       ? "raise --max-cycles, or minimise the branch's last frame with `mlmm opt`"
                       : "take a shorter --step-size, or minimise the branch's last frame with "
                         "`mlmm opt --flatten`";
    return NULL;
}

const char *scan_hint(int n_unconverged) {
    return n_unconverged ? "take a shorter --max-step-size, or raise --relax-max-cycles if the "
                           "points ran out of cycles"
                         : NULL;
}

const char *path_hint(bool converged) {
    return converged ? NULL : "try the other --mep-mode, more --max-nodes, or more --max-cycles";
}
