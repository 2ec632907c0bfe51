"""root_histogram."""

import keyword
import math
import os
import re
from typing import Any, cast

from . import fitting, summaries
from .cpp_cell import Cell, CppRunner
from .cpp_split import split
from .formula import Functions
from .listing import PAGE_BYTES, Request, Row, refuse_arguments, size_of
from .outcome import Outcome, RefusedError
from .series import Series
from .summaries import rounded

CANVAS = "root_histogram"
MOST_BINS = 10**6  # over both axes
MOST_WHOLE_BINS = 200  # up to so many integers get a bin each
MOST_OVERLAYS = 5
ROUNDING = 1e-8  # of a variance, once its terms have cancelled
OWN_TO_A_SERIES = ("label", "path", "paths", "tree", "expression", "cut", "weight")
# Left out, in this order, until the result fits.
LISTS = ("errors", "counts", "ratio_errors", "ratio", "cut_flow")


def _requests(request: Request) -> list[Request]:
    """One for each series. An overlay has what it does not give from the first."""
    overlays = request.get("overlay", [])
    if len(overlays) > MOST_OVERLAYS:
        raise RefusedError(f"there are {len(overlays)} overlays", f"give at most {MOST_OVERLAYS}")
    if not overlays:
        refuse_arguments(request, ("ratio", "normalize", "label"), "without an overlay")
    requests = [request]
    for overlay in overlays:
        for name, value in overlay.items():
            texts = value if name == "paths" and isinstance(value, list) else [value]
            is_list = isinstance(value, list) == (name == "paths")
            if (
                name not in OWN_TO_A_SERIES
                or not is_list
                or not all(isinstance(t, str) for t in texts)
            ):
                raise RefusedError(
                    f"an overlay cannot have {name[:40]} = {str(value)[:80]}",
                    f"give any of {', '.join(OWN_TO_A_SERIES)}, as for the first histogram",
                )
        replaced = {"label", *(("path", "paths") if overlay.keys() & {"path", "paths"} else ())}
        merged = {name: v for name, v in request.items() if name not in replaced} | overlay
        requests.append({name: value for name, value in merged.items() if value != ""})
    return requests


def _labels(requests: list[Request]) -> list[str]:
    """By what sets the series apart."""
    differing = [n for n in OWN_TO_A_SERIES[1:] if len({str(r.get(n)) for r in requests}) > 1]

    def text(request: Request, name: str) -> str:
        value = request.get(name, "" if name.startswith("path") else f"no {name}")
        first: str = value[0] if isinstance(value, list) else value
        return os.path.basename(first) if name.startswith("path") else first

    return [
        request.get("label", ", ".join(filter(None, (text(request, n) for n in differing))))[:80]
        for request in requests
    ]


def _binning(
    request: Request, suffix: str, ranges: list[Any], usual: int
) -> tuple[int, float, float]:
    """`ranges` has the moments of each series, unless the request gives both ends."""
    given: list[Any] = [request.get(name + suffix) for name in ("bins", "min", "max")]
    bins, low, high = given
    if low is None or high is None:
        filled = [moments for moments in ranges if moments.count]
        least = min((moments.min for moments in filled), default=0)
        most = max((moments.max for moments in filled), default=1)
        is_whole = all(moments.whole for moments in filled) and abs(most) < 1e15
        if given == [None] * 3 and is_whole and most - least < MOST_WHOLE_BINS:
            return int(most - least) + 1, least - 0.5, most + 0.5
        low = least if low is None else low
        if high is None:  # the upper end belongs to no bin
            high = most + max((most - low) * 1e-3, abs(most) * 1e-14) if most != low else most + 1
    if not low < high or bins == 0:
        raise RefusedError(
            f"cannot make {usual if bins is None else bins} bins from {low:g} to {high:g}",
            f"give bins{suffix} above 0, and min{suffix} below max{suffix}",
        )
    return bins or usual, low, high


def _fill(root: Any, all_series: list[Series], request: Request) -> None:
    suffixes = ["", "_y"][: len(all_series[0].axes)]
    is_bounded = all(f"{end}{suffix}" in request for end in ("min", "max") for suffix in suffixes)
    fillers = []
    for series in [] if is_bounded else all_series:
        series.scan()
        fillers.append(series.filler)
    binning: list[float] = []
    n_bins = 1
    for suffix in suffixes:
        ranges = [filler.all_y if suffix else filler.all_x for filler in fillers]
        binning += _binning(request, suffix, ranges, 40 if len(suffixes) == 2 else 100)
        n_bins *= int(binning[-3])
    if n_bins > MOST_BINS:
        raise RefusedError(f"that makes {n_bins} bins", f"ask for at most {MOST_BINS}")
    for series in all_series:
        with root.TDirectory.TContext(root.nullptr):  # so that it belongs to no file
            kind = root.TH2D if len(suffixes) == 2 else root.TH1D
            series.histogram = kind("histogram", "", *binning)
        series.histogram.SetStatOverflows(root.TH1.EStatOverflows.kIgnore)
        if is_bounded or series.filler.has_dropped:
            series.scan()
        else:
            series.filler.fill(series.histogram)


def _summary(series: Series, outcome: Outcome) -> Row:
    filler, request = series.filler, series.request
    if filler.not_finite:
        outcome.warn(
            f"{filler.not_finite} values or weights were NaN or infinite, and are left out"
        )
    if not series.histogram.GetEntries():
        outcome.warn("nothing passed the cut" if "cut" in request else "there are no values")
    summary = summaries.of_histogram(series.histogram)
    # ROOT's own sums lose the spread of values that are far from zero.
    moments = {"_x": filler.x, "_y": filler.y} if len(series.axes) == 2 else {"": filler.x}
    for suffix, found in moments.items():
        summary[f"mean{suffix}"] = rounded(found.mean(), 12)
        summary[f"std_dev{suffix}"] = rounded(found.std_dev(), 12)
    if len(series.axes) == 2:
        summary["correlation_xy"] = rounded(filler.correlation())
    if len(series.paths) > 1:
        summary["n_files"] = len(series.paths)
    if series.steps:
        summary["cut_flow"] = series.cut_flow()
    if series.is_cut_on_elements:
        summary["cut_means"] = "each entry counts once, if any of its elements passes"
    return summary


def _set_titles(series: Series, request: Request, has_overlays: bool) -> None:
    histogram, own = series.histogram, series.request
    selection = [own.get("cut"), f"weight {own['weight']}" if "weight" in own else ""]
    histogram.SetTitle(
        "" if has_overlays else ", ".join(filter(None, selection)).replace(";", "#;")
    )
    histogram.GetXaxis().SetTitle(series.axes[-1])
    counted = "Sum of weights" if "weight" in own else "Entries"
    histogram.GetYaxis().SetTitle(series.axes[0] if len(series.axes) == 2 else counted)
    if "title" in request:
        histogram.SetTitle(request["title"])


def _copy(root: Any, histogram: Any, name: str) -> Any:
    """Nobody owns it."""
    with root.TDirectory.TContext(root.nullptr):
        copy = histogram.Clone(name)
    root.SetOwnership(copy, False)
    return copy


def _subtract_covariance(ratio: Any, divisor: Any, covariance: Any, scale: float) -> None:
    for i in range(1, ratio.GetNbinsX() + 1):
        if content := divisor.GetBinContent(i):
            shared = 2 * ratio.GetBinContent(i) * scale * covariance.GetBinContent(i) / content**2
            variance = ratio.GetBinError(i) ** 2 - shared
            ratio.SetBinError(i, math.sqrt(variance) if variance > ROUNDING * abs(shared) else 0)


def _ratio(root: Any, series: Series, first: Series, row: Row) -> Any:
    ratio = _copy(root, series.histogram, "ratio")
    is_efficiency = series.selects_from(first) and "scaled_by" not in row
    if not ratio.GetSumw2N():
        ratio.Sumw2()
    ratio.Divide(series.histogram, first.histogram, 1, 1, "B" if is_efficiency else "")
    row["ratio_errors_are"] = "binomial" if is_efficiency else "for independent samples"
    if not is_efficiency and series.has_same_values_as(first):
        scale = cast(float, row.get("scaled_by", 1))
        _subtract_covariance(ratio, first.histogram, series.covariance_with(first), scale)
        row["ratio_errors_are"] = "for samples that share entries"
    ratio.SetTitle("")
    ratio.GetYaxis().SetTitle("Ratio")
    bins = range(1, ratio.GetNbinsX() + 1)
    if len(bins) <= summaries.MOST_BINS_LISTED:
        for name, get in ("ratio", ratio.GetBinContent), ("ratio_errors", ratio.GetBinError):
            row[name] = [
                rounded(get(i), 4) if first.histogram.GetBinContent(i) else None for i in bins
            ]
    return ratio


def _overlay(series: Series, first: Series, request: Request, outcome: Outcome) -> Row:
    row: Row = {}
    if request.get("normalize") and (integral := series.histogram.Integral()):
        series.histogram.Scale(scale := first.histogram.Integral() / integral)
        row["scaled_by"] = rounded(scale)
    row |= _summary(series, outcome)
    del row["x_axis"]
    return row


def _shorten(rows: list[Row], outcome: Outcome) -> None:
    """The first row holds the others."""
    for name in LISTS:
        if size_of(rows[0]) > PAGE_BYTES and [row.pop(name) for row in rows if name in row]:
            outcome.warn(f"`{name}` does not fit the result: ask for fewer bins, or use `keep`")


def _keep(cpp: CppRunner, variables: dict[str, Any], name: str, histogram: Any) -> None:
    root = cpp.cling.bridge.root
    variables[name] = copy = _copy(root, histogram, name)
    kind = copy.ClassName()
    Cell(cpp).run(split(f"{kind} *{name} = ({kind} *){root.addressof(copy):#x};", cpp.cell))


def _check(request: Request, all_series: list[Series]) -> None:
    for series in all_series:
        series.read_axes()
        if len(series.axes) == 2:
            refuse_arguments(request, ("overlay",), "in two dimensions")
        else:
            refuse_arguments(request, ("bins_y", "min_y", "max_y"), "in one dimension")
    if "fit" not in request:
        refuse_arguments(request, fitting.ARGUMENTS, "without a fit")
    name = request.get("keep", "h")
    if (
        not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)
        or keyword.iskeyword(name)
        or name == "ROOT"
    ):
        raise RefusedError(
            f"{name[:80]!r} cannot be a variable", "give `keep` a name such as h_mass"
        )


def make(cpp: CppRunner, variables: dict[str, Any], request: Request, outcome: Outcome) -> None:
    """`variables` are Python's."""
    bridge, requests, functions = cpp.cling.bridge, _requests(request), Functions(cpp.redefiner)
    first, *overlays = all_series = [Series(bridge, functions, own) for own in requests]
    _check(request, all_series)
    _fill(bridge.root, all_series, request)
    for series in all_series:
        _set_titles(series, request, bool(overlays))
    labels, data, ratios = _labels(requests), _summary(first, outcome), []
    rows = [
        {"label": label} | _overlay(s, first, request, outcome)
        for label, s in zip(labels[1:], overlays, strict=True)
    ]
    if request.get("ratio"):
        ratios = [_ratio(bridge.root, s, first, row) for s, row in zip(overlays, rows, strict=True)]
    if "fit" in request:
        data["fit"] = fitting.fit(bridge.root, first.histogram, request, outcome)
    data |= {"label": labels[0], "overlays": rows} if rows else {}
    _shorten([data, *rows], outcome)
    if "keep" in request:
        data["kept"] = names = [request["keep"] + f"_{i}" * bool(i) for i in range(len(all_series))]
        for name, series in zip(names, all_series, strict=True):
            _keep(cpp, variables, name, series.histogram)
    outcome.data = data
    histograms = [series.histogram for series in all_series]
    for histogram in histograms:
        bridge.root.SetOwnership(histogram, False)
    bridge.declare("gallery.h")
    present = bridge.declare("histogram_plot.h").RetortGallery.present
    present(CANVAS, histograms, labels, ratios, bool(request.get("log")))
