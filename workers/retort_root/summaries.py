"""Histograms and graphs in numbers."""

import math
from typing import Any

from .listing import Row, text_of

MOST_BINS_LISTED = 200
MOST_POINTS_LISTED = 20
LOST_SPREAD = 1e5  # bins from zero; from there on, rounding in ROOT's sums outweighs the binning


def rounded(value: float, digits: int = 9) -> float:
    """Enough for any single-precision number. Whole numbers stay exact."""
    return value if float(value).is_integer() else float(f"{value:.{digits}g}")


def _axis(histogram: Any, number: int) -> Row:
    axis = (histogram.GetXaxis, histogram.GetYaxis, histogram.GetZaxis)[number]()
    row = {"bins": axis.GetNbins(), "min": axis.GetXmin(), "max": axis.GetXmax()}
    if title := text_of(axis.GetTitle, 100):
        row["title"] = title
    if histogram.GetDimension() == 1 and axis.GetNbins() <= MOST_BINS_LISTED:
        bins = range(1, axis.GetNbins() + 1)
        if axis.GetLabels() and len(bins) <= 40:
            row["labels"] = [text_of(lambda i=i: axis.GetBinLabel(i), 20) for i in bins]  # type: ignore[misc]
        elif axis.IsVariableBinSize():
            row["edges"] = [rounded(axis.GetBinLowEdge(i)) for i in (*bins, len(bins) + 1)]
    return row


def _spread_of_bins(histogram: Any, number: int) -> float:
    line = histogram
    if histogram.GetDimension() > 1:
        line = (
            (histogram.ProjectionX, histogram.ProjectionY)[number]()
            if number < 2
            else histogram.ProjectionZ()
        )
        line.SetDirectory(0)
        line.__python_owns__ = True
    count = line.GetBinEntries if line.InheritsFrom("TProfile") else line.GetBinContent
    bins = [(line.GetBinCenter(i + 1), count(i + 1)) for i in range(line.GetNbinsX())]
    total = math.fsum(n for _, n in bins) or math.inf
    mean = math.fsum(x * n for x, n in bins) / total
    return rounded(math.sqrt(abs(math.fsum(n * (x - mean) ** 2 for x, n in bins) / total)))


def of_histogram(histogram: Any) -> Row:
    """Its mean and spread are those of what lies in range, as in ROOT's own box."""
    if histogram.InheritsFrom("TH2Poly"):
        return {"entries": histogram.GetEntries(), "n_bins": histogram.GetNumberOfBins()}
    n = histogram.GetDimension()
    axes = [histogram.GetXaxis(), histogram.GetYaxis(), histogram.GetZaxis()][:n]
    for axis in axes:
        axis.SetRange(0, 0)  # a zoom that was saved with it would narrow the statistics
    summary: Row = {"entries": histogram.GetEntries()}
    for number, letter in enumerate("xyz"[:n]):
        suffix = f"_{letter}" if n > 1 else ""
        summary[f"mean{suffix}"] = rounded(histogram.GetMean(number + 1), 12)
        summary[f"std_dev{suffix}"] = rounded(histogram.GetStdDev(number + 1), 12)
        summary[f"{letter}_axis"] = _axis(histogram, number)
        if abs(histogram.GetMean(number + 1)) > LOST_SPREAD * axes[number].GetBinWidth(1):
            summary[f"std_dev{suffix}"] = _spread_of_bins(histogram, number)
    inside = histogram.Integral()
    summary["integral"] = rounded(inside, 12)
    if n > 1:
        everything = histogram.Integral(*(end for a in axes for end in (0, a.GetNbins() + 1)))
        summary["out_of_range"] = rounded(everything - inside)
        summary["correlation_xy"] = rounded(histogram.GetCorrelationFactor())
        return summary
    n_bins = axes[0].GetNbins()
    summary["underflow"] = rounded(histogram.GetBinContent(0))
    summary["overflow"] = rounded(histogram.GetBinContent(n_bins + 1))
    summary["peak_at"] = rounded(axes[0].GetBinCenter(histogram.GetMaximumBin()))
    if n_bins <= MOST_BINS_LISTED:
        contents = "bin_means" if histogram.InheritsFrom("TProfile") else "counts"
        summary[contents] = [rounded(histogram.GetBinContent(i + 1), 6) for i in range(n_bins)]
        summary["errors"] = [rounded(histogram.GetBinError(i + 1), 4) for i in range(n_bins)]
    return summary


def of_graph(graph: Any) -> Row:
    shown = range(min(graph.GetN(), MOST_POINTS_LISTED))
    points = [[rounded(graph.GetPointX(i)), rounded(graph.GetPointY(i))] for i in shown]
    return {"n_points": graph.GetN(), "first_points": points}
