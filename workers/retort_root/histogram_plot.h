// root_histogram's picture. It follows gallery.h.
#include "TLegend.h"
#include "TLine.h"

namespace RetortGallery {

// Told apart by people with any of the common kinds of colour blindness.
inline int colour_of(std::size_t series) {
    const int colours[] = {kBlue + 2, kOrange + 7, kGreen + 3, kMagenta + 2, kAzure + 7, kGray + 2};
    return colours[series % std::size(colours)];
}

// In the current pad, which takes them over. The axes are those of the first, and hold all.
inline void draw_together(const std::vector<TH1 *> &histograms, std::size_t first_series,
                          bool with_errors) {
    double low = 1e300, high = -1e300;
    for (std::size_t i = 0; i < histograms.size(); i++) {
        TH1 &histogram = *histograms[i];
        histogram.SetStats(false); // the result has the numbers, and the box would hide data
        histogram.SetBit(kCanDelete);
        histogram.SetLineColor(colour_of(i + first_series));
        histogram.SetMarkerColor(colour_of(i + first_series));
        const bool has_errors =
            with_errors || histogram.GetSumw2N() || !histogram.GetListOfFunctions()->IsEmpty();
        histogram.Draw(TString(has_errors ? "E" : "HIST") + (i ? " SAME" : ""));
        for (int bin = 1; bin <= histogram.GetNbinsX(); bin++) {
            const double content = histogram.GetBinContent(bin);
            if (content > 0 || (content < 0 && !gPad->GetLogy())) {
                low = std::min(low, content);
                high = std::max(high, content + has_errors * histogram.GetBinError(bin));
            }
        }
    }
    if ((histograms.size() > 1 || with_errors) && low <= high) {
        const double room = with_errors ? 0.1 : 0.3; // for the legend
        histograms[0]->SetMinimum(gPad->GetLogy() ? low / 2 : std::min(0., 1.1 * low));
        histograms[0]->SetMaximum(gPad->GetLogy() ? 2 * high * std::pow(high / low, room)
                                                  : high + room * std::abs(high));
    }
}

inline void size_labels(TH1 &histogram) {
    for (TAxis *axis : {histogram.GetXaxis(), histogram.GetYaxis()}) {
        axis->SetLabelFont(43); // in pixels, and so alike in pads of any size
        axis->SetTitleFont(43);
        axis->SetLabelSize(18);
        axis->SetTitleSize(18);
    }
}

inline void draw_ratios(TCanvas &canvas, const std::vector<TH1 *> &ratios) {
    canvas.Divide(1, 2);
    TVirtualPad *lower = canvas.cd(2);
    lower->SetPad(0, 0, 1, 0.3);
    lower->SetMargin(0.12, 0.05, 0.32, 0.04);
    draw_together(ratios, 1, true);
    size_labels(*ratios[0]);
    ratios[0]->GetYaxis()->SetNdivisions(505);
    TLine unity;
    unity.SetLineStyle(kDashed);
    unity.DrawLine(ratios[0]->GetXaxis()->GetXmin(), 1, ratios[0]->GetXaxis()->GetXmax(), 1);
    TVirtualPad *upper = canvas.cd(1);
    upper->SetPad(0, 0.3, 1, 1);
    upper->SetMargin(0.12, 0.05, 0.03, 0.1);
}

// The canvas takes the histograms over. It has no window, and does not become the current pad.
inline void present(const char *name, const std::vector<TH1 *> &histograms,
                    const std::vector<std::string> &labels, const std::vector<TH1 *> &ratios,
                    bool logarithmic) {
    delete gROOT->GetListOfCanvases()->FindObject(name);
    const Aside aside(kWarning);
    const bool was_batch = gROOT->IsBatch();
    gROOT->SetBatch(true);
    auto *canvas = new TCanvas(name, name, 800, 600);
    gROOT->SetBatch(was_batch);
    TH1 &first = *histograms[0];
    const bool plane = first.GetDimension() == 2;
    canvas->SetLeftMargin(0.12);
    canvas->SetRightMargin(plane ? 0.14 : 0.05);
    if (plane) {
        canvas->SetLogz(logarithmic);
        first.SetStats(false);
        first.SetBit(kCanDelete);
        first.Draw("COL1 Z");
        return;
    }
    if (!ratios.empty()) {
        draw_ratios(*canvas, ratios);
        size_labels(first);
        first.GetXaxis()->SetLabelSize(0);
        first.GetXaxis()->SetTitle("");
    }
    gPad->SetLogy(logarithmic);
    draw_together(histograms, 0, false);
    if (histograms.size() > 1) {
        auto *legend = new TLegend(0.55, 0.88 - 0.05 * histograms.size(), 0.93, 0.88);
        for (std::size_t i = 0; i < histograms.size(); i++)
            legend->AddEntry(histograms[i], labels[i].c_str(), "l");
        legend->SetBorderSize(0);
        legend->SetFillStyle(0);
        legend->SetBit(kCanDelete);
        legend->Draw();
    }
}

} // namespace RetortGallery
