"""The fit of root_histogram."""

import math
from typing import Any

from .listing import Request, Row, text_of
from .outcome import Outcome, RefusedError
from .summaries import rounded

ARGUMENTS = ("fit_start", "fit_min", "fit_max", "likelihood")
MOST_PARAMETERS = 30
ACCURATE = 3  # Minuit's status of a covariance matrix
NPX = 500  # points on the drawn curve


def _function(root: Any, histogram: Any, request: Request) -> Any:
    text, x, y = request["fit"], histogram.GetXaxis(), histogram.GetYaxis()
    low, high = request.get("fit_min", x.GetXmin()), request.get("fit_max", x.GetXmax())
    if not low < high:
        raise RefusedError(f"cannot fit from {low:g} to {high:g}", "give fit_min below fit_max")
    formula = root.TFormula("fit", text, False)
    n = formula.GetNpar() if formula.IsValid() else 0
    if not 0 < n <= MOST_PARAMETERS or formula.GetNdim() > histogram.GetDimension():
        raise RefusedError(
            f"cannot fit {text[:200]!r}",
            f"give a TFormula of the histogram's axes with 1 to {MOST_PARAMETERS} parameters, "
            "such as gaus or [0]*exp(-x/[1])",
        )
    unlisted = root.TF1.EAddToList.kNo  # the session may have a function of this name
    if histogram.GetDimension() == 2:
        return root.TF2("fit", text, low, high, y.GetXmin(), y.GetXmax(), "NL")
    function = root.TF1("fit", text, low, high, unlisted)
    function.SetNpx(NPX)
    return function


def _start(function: Any, request: Request) -> str:
    """Returns the option that keeps ROOT from putting guesses of its own in their place."""
    start, n = request.get("fit_start"), function.GetNpar()
    if start is None and (function.GetNumber() or function.IsLinear()):
        return ""
    if len(start or ()) != n:
        names = ", ".join(function.GetParName(i) for i in range(n))
        raise RefusedError(
            f"the fit needs {n} starting values", f"give fit_start, in this order: {names}"
        )
    for i, value in enumerate(start or ()):
        function.SetParameter(i, value)
    return "B"


def _parameters(function: Any, result: Any) -> list[Row]:
    return [
        {
            "name": text_of(lambda i=i: function.GetParName(i), 30),  # type: ignore[misc]
            "value": rounded(result.Parameter(i)),
            "error": rounded(result.ParError(i), 6),
        }
        for i in range(function.GetNpar())
    ]


def fit(root: Any, histogram: Any, request: Request, outcome: Outcome) -> Row:
    function = _function(root, histogram, request)
    method = ""
    if request.get("likelihood"):
        method = "WL" if histogram.GetSumw2N() else "L"
    # 0 and not N: the histogram is to keep the function, and not to be drawn here.
    pointer = histogram.Fit(function, f"SQR0{method}{_start(function, request)}")
    result = pointer.Get()
    if not result or result.IsEmpty():
        outcome.warn("there is nothing to fit in that range")
        return {"converged": False, "status": -1}
    if kept := histogram.GetFunction("fit"):
        kept.ResetBit(root.TF1.kNotDraw)
    is_exact = function.IsLinear() and not method
    converged = bool(result.IsValid()) and result.Status() == 0
    if converged and not all(map(math.isfinite, result.Errors())):
        outcome.warn(
            "the fit gave no errors, as a likelihood may with negative weights: fit by chi-square, "
            "or in a range whose bins are all positive"
        )
    elif not converged or not (is_exact or result.CovMatrixStatus() == ACCURATE):
        outcome.warn(
            f"the fit {'gave unreliable errors' if converged else 'did not converge'}: try other "
            "fit_start values, a narrower range or fewer parameters"
        )
    # Minuit's is that of Poisson counts, and so grows with the size of the weights.
    chi2 = histogram.Chisquare(function, "R") if method == "WL" else result.Chi2()
    return {
        "converged": converged,
        "status": result.Status(),
        "method": "likelihood" if method else "chi-square",
        "parameters": _parameters(function, result),
        "chi2": rounded(chi2),
        "ndf": result.Ndf(),
        "probability": rounded(root.TMath.Prob(chi2, result.Ndf()), 4),
    }
