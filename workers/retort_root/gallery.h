// Looks at canvases without disturbing the session. cling compiles it when the first one appears.
#include <algorithm>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "RVersion.h"
#include "TBufferFile.h"
#include "TBufferJSON.h"
#include "TCanvas.h"
#include "TColor.h"
#include "TF1.h"
#include "TFile.h"
#include "TGraph.h"
#include "TH1.h"
#include "THStack.h"
#include "TImage.h"
#include "TMultiGraph.h"
#include "TROOT.h"
#include "TStyle.h"
#include "TVirtualPS.h"

namespace RetortGallery {

// While it lives, ROOT reports nothing below `level`, and paints into no file that the user has
// open.
struct Aside {
    int ignore_level = gErrorIgnoreLevel;
    TVirtualPS *document = gVirtualPS;
    TVirtualPad *pad = gPad;

    explicit Aside(int level) {
        gErrorIgnoreLevel = std::max(level, ignore_level);
        gVirtualPS = nullptr;
    }
    ~Aside() {
        if (pad && pad != gPad)
            pad->cd();
        gPad = pad;
        gVirtualPS = document;
        gErrorIgnoreLevel = ignore_level;
    }
};

inline void visit(TVirtualPad *pad, const std::function<void(TObject *)> &action) {
    action(pad);
    if (!pad->GetListOfPrimitives()) // it has been closed
        return;
    for (TObject *primitive : *pad->GetListOfPrimitives()) {
        if (auto *inner = dynamic_cast<TVirtualPad *>(primitive))
            visit(inner, action);
        else
            action(primitive);
    }
}

inline std::vector<std::size_t> addresses() {
    std::vector<std::size_t> found;
    for (TObject *canvas : *gROOT->GetListOfCanvases())
        visit(static_cast<TCanvas *>(canvas),
              [&](TObject *object) { found.push_back(reinterpret_cast<std::size_t>(object)); });
    return found;
}

// ROOT tells its list of cleanups when anything that has been drawn is deleted.
struct Watcher : TObject {
    std::mutex lock;
    std::unordered_set<TObject *> watched, seen;
    std::vector<TObject *> deleted;

    Watcher() {
        gROOT->GetListOfCleanups()->Add(this);
    }
    ~Watcher() override {
        gROOT->GetListOfCleanups()->Remove(this);
    }
    void RecursiveRemove(TObject *object) override {
        const std::lock_guard<std::mutex> guard(lock);
        seen.erase(object);
        if (watched.erase(object))
            deleted.push_back(object);
    }
};

inline Watcher &watcher() {
    static Watcher one;
    return one;
}

// Returns its address.
inline std::size_t watch(TObject &object) {
    Watcher &w = watcher();
    const std::lock_guard<std::mutex> guard(w.lock);
    object.SetBit(kMustCleanup);
    w.watched.insert(&object);
    return reinterpret_cast<std::size_t>(&object);
}

// True once for each canvas, even if an earlier one had its name and its address.
inline bool is_new(TCanvas &canvas) {
    Watcher &w = watcher();
    const std::lock_guard<std::mutex> guard(w.lock);
    return w.seen.insert(&canvas).second;
}

// The address of a watched object that has been deleted, or 0.
inline std::size_t take_deleted() {
    Watcher &w = watcher();
    const std::lock_guard<std::mutex> guard(w.lock);
    if (w.deleted.empty())
        return 0;
    const auto address = reinterpret_cast<std::size_t>(w.deleted.back());
    w.deleted.pop_back();
    return address;
}

// A hash of all that is on it. ROOT's own flag, Modified, misses a histogram that is filled
// further.
inline std::size_t fingerprint(TCanvas &canvas) {
    const Aside aside(kFatal);
    TBufferFile buffer(TBuffer::kWrite);
    buffer << canvas.GetWw() << canvas.GetWh();
    buffer.MapObject(&canvas);
    canvas.TPad::Streamer(buffer);
    return std::hash<std::string_view>()(std::string_view(buffer.Buffer(), buffer.Length()));
}

// An exception leaves a pad thinking that it is being painted, and it can then never be cleared.
struct PadState : TPad {
    static void end_painting(TObject *object) {
        if (auto *pad = dynamic_cast<TPad *>(object))
            pad->*&PadState::fPadPaint = 0;
    }
};

inline void print(TCanvas &canvas, const char *path) {
    const Aside aside(kWarning);
    visit(&canvas, [](TObject *object) {
        if (auto *pad = dynamic_cast<TVirtualPad *>(object))
            pad->Modified();
    });
    try {
        canvas.Update();
        canvas.SaveAs(path);
    } catch (...) {
        visit(&canvas, PadState::end_painting);
        throw;
    }
}

inline bool is_whole_root_file(const char *path) {
    const Aside aside(kFatal);
    const TDirectory::TContext context;
    TFile file(path, "READ_WITHOUT_GLOBALREGISTRATION");
    return !file.IsZombie() && !file.TestBit(TFile::kRecovered) && file.GetNkeys() > 0 &&
           file.GetEND() == file.GetSize();
}

inline void shrink(const char *png, double factor) {
    const std::unique_ptr<TImage> image(TImage::Open(png));
    image->SetImageQuality(TAttImage::kImgBest);
    image->Scale(image->GetWidth() * factor, image->GetHeight() * factor);
    image->WriteImage(png);
}

// A browser cannot call C++, so while this lives a function carries a table of its values.
struct Tabulated : TF1 {
    static std::vector<double> &table(TF1 &function) {
        return function.*&Tabulated::fSave;
    }
    static int &n_points(TF1 &function) {
        return function.*&Tabulated::fNpx;
    }
};

struct Tables {
    std::map<TF1 *, std::vector<double>> earlier;

    void add(TObject *object, bool is_logarithmic) {
        const TList *attached = nullptr;
        if (auto *histogram = dynamic_cast<TH1 *>(object))
            attached = histogram->GetListOfFunctions();
        else if (auto *graph = dynamic_cast<TGraph *>(object))
            attached = graph->GetListOfFunctions();
        else if (auto *graphs = dynamic_cast<TMultiGraph *>(object))
            for (const TList *list : {graphs->GetListOfGraphs(), graphs->GetListOfFunctions()})
                add_all(list, is_logarithmic);
        else if (auto *stack = dynamic_cast<THStack *>(object))
            attached = stack->GetHists();
        else if (auto *function = dynamic_cast<TF1 *>(object))
            tabulate(*function, is_logarithmic);
        add_all(attached, is_logarithmic);
    }
    void add_all(const TList *list, bool is_logarithmic) {
        if (list)
            for (TObject *object : *list)
                add(object, is_logarithmic);
    }
    void tabulate(TF1 &function, bool is_logarithmic) {
        const bool has_only_a_table = !function.GetFormula() && !Tabulated::table(function).empty();
        if (has_only_a_table || !earlier.emplace(&function, Tabulated::table(function)).second)
            return;
        // The table's points are evenly spaced, and those of the curve need not be.
        const int n = function.GetNpx(), finer = is_logarithmic ? 20000 : 2 * n;
        double low[3] = {}, high[3] = {};
        function.GetRange(low[0], low[1], low[2], high[0], high[1], high[2]);
        Tabulated::n_points(function) = function.GetNdim() == 1 ? finer : n;
        function.Save(low[0], high[0], low[1], high[1], low[2], high[2]);
        Tabulated::n_points(function) = n;
    }
    ~Tables() {
        for (auto &[function, table] : earlier)
            Tabulated::table(*function) = table;
    }
};

// Or only the first canvas after a new colour would carry the colours.
inline void include_colours() {
#if ROOT_VERSION_CODE >= ROOT_VERSION(6, 32, 0)
    TColor::DefinedColors(1);
#else
    TColor *white = gROOT->GetColor(kWhite);
    white->SetRGB(white->GetRed(), white->GetGreen(), white->GetBlue());
#endif
}

inline bool write_json(TCanvas &canvas, const char *path) {
    const Aside aside(kFatal);
    Tables tables;
    visit(&canvas, [&](TObject *object) {
        if (auto *pad = dynamic_cast<TVirtualPad *>(object))
            tables.add_all(pad->GetListOfPrimitives(), pad->GetLogx());
    });
    include_colours();
    const int compact = TBufferJSON::kNoSpaces + TBufferJSON::kSameSuppression;
    std::ofstream file(path);
    TString json = TBufferJSON::ToJSON(&canvas, compact);
    // Last, for JSROOT finds shared objects by counting them.
    json.Insert(json.Last('}'), ",\"style\":" + TBufferJSON::ToJSON(gStyle, compact));
    file << json;
    return file.flush().good();
}

} // namespace RetortGallery
