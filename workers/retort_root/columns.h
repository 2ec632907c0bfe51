// The columns of a TTree, entry by entry. cling compiles this when a tool first needs it.
#pragma cling optimize(2)
#include <cmath>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "TBranchElement.h"
#include "TClass.h"
#include "TError.h"
#include "TLeaf.h"
#include "TTree.h"
#include "TTreeFormula.h"
#include "TVirtualCollectionProxy.h"

namespace RetortTables {

enum Kind { kInvalid, kObject, kText, kInteger, kReal };

struct Column {
    int kind = kInvalid;
    bool is_array = false;
    std::vector<double> values; // of the entry that was loaded
    Long64_t loaded = -1;

    virtual ~Column();
    virtual void read(Long64_t entry) = 0;
    // A double cannot hold every 64-bit integer.
    virtual Long64_t integer(int i) {
        return values[i];
    }
    virtual const char *text(int) {
        return "";
    }
    int load(Long64_t entry) {
        if (entry != loaded)
            read(loaded = entry);
        return values.size();
    }
};

Column::~Column() = default;

template <class Result> Result number_at(const void *array, int i, int type) {
    // clang-format off
    switch (type) {
    case kFloat_t: return static_cast<const float *>(array)[i];
    case kDouble_t: return static_cast<const double *>(array)[i];
    case kBool_t: return static_cast<const bool *>(array)[i];
    case kChar_t: return static_cast<const signed char *>(array)[i];
    case kUChar_t: return static_cast<const unsigned char *>(array)[i];
    case kShort_t: return static_cast<const short *>(array)[i];
    case kUShort_t: return static_cast<const unsigned short *>(array)[i];
    case kInt_t: return static_cast<const int *>(array)[i];
    case kUInt_t: return static_cast<const unsigned *>(array)[i];
    case kLong64_t: return static_cast<const Long64_t *>(array)[i];
    default: return static_cast<const ULong64_t *>(array)[i];
    }
    // clang-format on
}

void read_branch(TBranch &branch, Long64_t entry) {
    if (branch.GetTree()->LoadTree(entry) < 0 || branch.GetEntry(entry) < 0)
        throw std::runtime_error("cannot read entry " + std::to_string(entry) + " of " +
                                 branch.GetName() + "; the file may be damaged");
}

// Numbers and C arrays.
struct LeafColumn : Column {
    TLeaf &leaf;

    LeafColumn(TLeaf &leaf, bool is_real) : leaf(leaf) {
        kind = is_real ? kReal : kInteger;
        is_array = leaf.GetLeafCount() || leaf.GetLenStatic() > 1;
    }
    void read(Long64_t entry) override;
    Long64_t integer(int i) override {
        return leaf.GetValueLong64(i);
    }
};

void LeafColumn::read(Long64_t entry) {
    read_branch(*leaf.GetBranch(), entry);
    values.resize(is_array ? leaf.GetLen() : 1);
    for (std::size_t i = 0; i < values.size(); i++)
        values[i] = leaf.GetValue(i);
}

// A vector or an RVec of float, double or int.
struct VectorColumn : Column {
    TBranchElement &branch;
    TVirtualCollectionProxy *proxy = TClass::GetClass(branch.GetClassName())->GetCollectionProxy();
    int type;

    VectorColumn(TBranchElement &branch, int type) : branch(branch), type(type) {
        kind = type == kInt_t ? kInteger : kReal;
        is_array = true;
    }
    void read(Long64_t entry) override;
};

void VectorColumn::read(Long64_t entry) {
    read_branch(branch, entry);
    const TVirtualCollectionProxy::TPushPop chosen(proxy, branch.GetObject());
    values.resize(proxy->Size());
    const void *array = values.empty() ? nullptr : proxy->At(0);
    for (std::size_t i = 0; i < values.size(); i++)
        values[i] = number_at<double>(array, i, type);
}

// All else that TTree::Draw can read: members, methods, aliases, friends and text.
struct FormulaColumn : Column {
    TTree &tree;
    std::unique_ptr<TTreeFormula> formula;

    FormulaColumn(TTree &tree, const char *text) : tree(tree) {
        const int level = gErrorIgnoreLevel;
        gErrorIgnoreLevel = kFatal;
        formula.reset(new TTreeFormula("retort", text, &tree));
        gErrorIgnoreLevel = level;
        if (formula->GetNdim() == 0)
            return;
        const TLeaf *leaf = formula->GetLeaf(0);
        is_array = formula->GetMultiplicity() > 0 && !(leaf && leaf->InheritsFrom("TLeafC"));
        kind = formula->IsString()         ? kText
               : formula->EvalClass()      ? kObject
               : formula->IsInteger(false) ? kInteger
                                           : kReal;
    }
    void read(Long64_t entry) override {
        const int n = tree.LoadTree(entry) < 0 ? 0 : formula->GetNdata();
        values.resize(is_array ? n : std::min(n, 1));
        for (std::size_t i = 0; kind > kText && i < values.size(); i++)
            values[i] = formula->EvalInstance(i);
    }
    Long64_t integer(int i) override {
        formula->EvalInstance64(0); // only this one reads the branches
        return formula->EvalInstance64(i);
    }
    const char *text(int i) override {
        formula->EvalStringInstance(0);
        return formula->EvalStringInstance(i);
    }
};

// The sums are taken about the first value, which keeps the spread of large numbers such as time
// stamps.
struct Moments {
    Long64_t count = 0, not_finite = 0;
    double min = std::numeric_limits<double>::infinity(), max = -min;
    double origin = 0;
    long double weights = 0, sum = 0, squares = 0;
    bool whole = true;

    void add(double x, double weight);
    void add(Column &column, Long64_t first, Long64_t last);
    double total() const {
        return sum + origin * weights;
    }
    double mean() const {
        return weights ? origin + sum / weights : 0;
    }
    double std_dev() const {
        const long double offset = weights ? sum / weights : 0;
        return weights ? std::sqrt(std::max(0.0L, squares / weights - offset * offset)) : 0;
    }
};

void Moments::add(double x, double weight) {
    if (!std::isfinite(x)) {
        not_finite++;
        return;
    }
    if (count++ == 0)
        origin = x;
    const long double offset = static_cast<long double>(x) - origin;
    weights += weight;
    sum += weight * offset;
    squares += weight * offset * offset;
    min = x < min ? x : min;
    max = x > max ? x : max;
    whole = whole && x == std::floor(x);
}

void Moments::add(Column &column, Long64_t first, Long64_t last) {
    for (Long64_t entry = first; entry < last; entry++) {
        column.load(entry);
        for (const double x : column.values)
            add(x, 1);
    }
}

} // namespace RetortTables
