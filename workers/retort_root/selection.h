// root_histogram's loop over the entries. formula.py builds the terms. It follows columns.h.
#pragma cling optimize(2)
#include "TH2.h"

namespace RetortTables {

// An element that an array does not have is missing, and so is what is computed from it, unless the
// result does not depend on it: `nMuon == 0 || Muon_pt[0] > 30` holds without a muon.
struct Value {
    double number = 0;
    bool exists = false;

    bool is_true() const {
        return exists && number != 0;
    }
    bool is_false() const {
        return exists && number == 0;
    }
};

// As in formula.py.
// clang-format off
enum Operation {
    oNumber, oElement, oIndex, oEntry, oIteration, oCall, oAnd, oOr, oChoice, oAlt,
    oLength, oSum, oAny, oMin, oMax, oAdd, oSubtract, oMultiply, oDivide, oRemainder, oPower,
    oLess, oAtMost, oEqual, oUnequal, oBitAnd, oBitOr, oShiftLeft, oShiftRight
};
// clang-format on

struct Place {
    Long64_t entry = 0;
    bool lengths_differ = false; // of arrays that had to be gone through in step
};

struct Term {
    int operation;
    double number = 0;
    std::string text;
    Column *column = nullptr;
    std::size_t function = 0; // a double (*)(const double *)
    std::vector<Term *> operands;
    std::vector<Column *> arrays; // those that it goes through, element by element

    explicit Term(int operation) : operation(operation) {
    }
    void add(Term &operand);
    void read(Column &source);
    int length(Place &place) const;
    Value at(Place &place, int i) const;
    Value reduced(Place &place) const;
};

void Term::add(Term &operand) {
    operands.push_back(&operand);
    // As in TTree::Draw, Alt$ does not limit the loop.
    const bool ends_loop =
        (operation >= oLength && operation <= oMax) || (operation == oAlt && operands.size() == 1);
    if (!ends_loop)
        arrays.insert(arrays.end(), operand.arrays.begin(), operand.arrays.end());
}

void Term::read(Column &source) {
    column = &source;
    if (source.is_array && operation != oIndex)
        arrays.push_back(column);
}

// -1 if it goes through no array.
int Term::length(Place &place) const {
    int n = -1;
    for (Column *array : arrays) {
        const int own = array->load(place.entry);
        place.lengths_differ |= n >= 0 && own != n;
        n = own;
    }
    return n;
}

// A second operand is a condition, as in MinIf$.
Value Term::reduced(Place &place) const {
    int n = operands[0]->length(place);
    const int n_conditions = operands.size() > 1 ? operands[1]->length(place) : -1;
    place.lengths_differ |= n >= 0 && n_conditions >= 0 && n != n_conditions;
    n = std::max(n, n_conditions);
    if (operation == oAny) { // as a cut is: of empty arrays, one on the whole entry may still hold
        for (int i = 0; i < std::max(n, 1); i++)
            if (operands[0]->at(place, i).is_true())
                return {1, true};
        return {0, true};
    }
    double result = 0;
    for (int i = 0, count = 0; i < (n < 0 ? 1 : n); i++) {
        const Value value = operands[0]->at(place, i);
        if (!value.exists || (operands.size() > 1 && !operands[1]->at(place, i).is_true()))
            continue;
        if (operation == oLength || operation == oSum)
            result += operation == oLength ? 1 : value.number;
        else if (count++ == 0 || (operation == oMin) == (value.number < result))
            result = value.number;
    }
    return {result, true};
}

double arithmetic(int operation, double a, double b) {
    // clang-format off
    switch (operation) {
    case oAdd: return a + b;
    case oSubtract: return a - b;
    case oMultiply: return a * b;
    case oDivide: return a / b;
    case oRemainder: return std::fmod(std::trunc(a), std::trunc(b));
    case oPower: return std::pow(a, b);
    case oLess: return a < b;
    case oAtMost: return a <= b;
    case oEqual: return a == b;
    case oUnequal: return a != b;
    case oBitAnd: return Long64_t(a) & Long64_t(b);
    case oBitOr: return Long64_t(a) | Long64_t(b);
    case oShiftLeft: return std::ldexp(std::trunc(a), b);
    default: return std::floor(std::ldexp(std::trunc(a), -b));
    }
    // clang-format on
}

Value Term::at(Place &place, int i) const {
    if (column) {
        const Value index = operation == oIndex ? operands[0]->at(place, i)
                                                : Value{column->is_array ? double(i) : 0, true};
        if (!index.exists || !(index.number >= 0 && index.number < column->load(place.entry)))
            return {};
        const int k = index.number;
        return {column->kind == kText ? text == column->text(k) : column->values[k], true};
    }
    if (operation == oNumber || operation == oEntry || operation == oIteration)
        return {operation == oEntry    ? number + place.entry
                : operation == oNumber ? number
                                       : i,
                true};
    if (operation >= oLength && operation <= oMax)
        return reduced(place);
    const Value a = operands.empty() ? Value{0, true} : operands[0]->at(place, i);
    if (operation == oAnd || operation == oOr) {
        const bool decisive = operation == oOr;
        if (a.exists && (a.number != 0) == decisive)
            return {double(decisive), true};
        const Value b = operands[1]->at(place, i);
        return {double(b.number != 0), b.exists && (a.exists || (b.number != 0) == decisive)};
    }
    if (operation == oAlt)
        return a.exists ? a : operands[1]->at(place, i);
    if (!a.exists)
        return {};
    if (operation == oChoice)
        return operands[a.number != 0 ? 1 : 2]->at(place, i);
    double numbers[16] = {a.number};
    for (std::size_t k = 1; k < operands.size(); k++) {
        const Value operand = operands[k]->at(place, i);
        if (!operand.exists)
            return {};
        numbers[k] = operand.number;
    }
    return {operation == oCall ? reinterpret_cast<double (*)(const double *)>(function)(numbers)
                               : arithmetic(operation, numbers[0], numbers[1]),
            true};
}

// Takes the values. Until it has a histogram, whose range may depend on them, it holds them.
struct Filler {
    static constexpr std::size_t kMostHeld = 60'000'000; // doubles
    TH1 *histogram = nullptr;
    bool is_plane, is_weighted, has_dropped = false;
    std::vector<double> held;
    Moments all_x, all_y, x, y; // the last two, of what lies in range
    long double products = 0;
    Long64_t not_finite = 0;

    Filler(bool is_plane, bool is_weighted) : is_plane(is_plane), is_weighted(is_weighted) {
    }
    void take(double a, double b, double weight);
    void fill(TH1 &booked);
    double correlation() const {
        const double spread = x.std_dev() * y.std_dev();
        return spread ? (products - x.sum * y.sum / x.weights) / x.weights / spread : 0;
    }
};

void Filler::take(double a, double b, double weight) {
    if (!std::isfinite(a) || !std::isfinite(b) || !std::isfinite(weight)) {
        not_finite++;
    } else if (histogram) {
        const int bin = is_plane ? static_cast<TH2 *>(histogram)->Fill(a, b, weight)
                                 : histogram->Fill(a, weight);
        if (bin < 0)
            return;
        x.add(a, weight);
        if (is_plane) {
            y.add(b, weight);
            products += weight * (a - x.origin) * (b - y.origin);
        }
    } else {
        all_x.add(a, 1);
        if (is_plane)
            all_y.add(b, 1);
        has_dropped |= held.size() >= kMostHeld;
        if (has_dropped)
            return;
        held.push_back(a);
        if (is_plane)
            held.push_back(b);
        if (is_weighted)
            held.push_back(weight);
    }
}

// If it `has_dropped` values, the entries must then be gone through again.
void Filler::fill(TH1 &booked) {
    histogram = &booked;
    const std::vector<double> taken = std::move(held);
    for (std::size_t i = 0; !has_dropped && i < taken.size(); i += 1 + is_plane + is_weighted)
        take(taken[i], is_plane ? taken[i + 1] : 0, is_weighted ? taken[i + 1 + is_plane] : 1);
}

struct Selection {
    Term &x, &y, &weight;
    std::vector<Term *> steps;      // of the cut
    std::vector<Long64_t> n_passed; // entries: all, and then after each step
    std::vector<double> weight_passed;
    bool has_other_numbers = false, has_fractions = false; // a step gave more than 0 and 1
    Place place;
    std::vector<int> chosen;

    Selection(Term &x, Term &y, Term &weight)
        : x(x), y(y), weight(weight), n_passed(1), weight_passed(1) {
    }
    void add(Term &step) {
        steps.push_back(&step);
        n_passed.push_back(0);
        weight_passed.push_back(0);
    }
    bool passes(const Term &step, int i);
    bool narrow(int &n, const Term &term);
    void scan(Long64_t first, Long64_t last, Filler &filler);
};

bool Selection::passes(const Term &step, int i) {
    const Value value = step.at(place, i);
    if (value.is_true() && value.number != 1) {
        has_other_numbers = true;
        has_fractions |= value.number < 0 || value.number != std::floor(value.number);
    }
    return value.is_true();
}

// Brings the term's arrays into the loop, whose length is `n`. False if it has none.
bool Selection::narrow(int &n, const Term &term) {
    const int own = term.length(place);
    if (own < 0)
        return false;
    place.lengths_differ |= n >= 0 && own != n;
    if (n < 0) {
        // Of an entry with empty arrays, a cut on the whole entry may still hold.
        chosen.resize(own || !(x.arrays.empty() && y.arrays.empty()) ? own : 1);
        for (std::size_t i = 0; i < chosen.size(); i++)
            chosen[i] = i;
    }
    n = own;
    return true;
}

void Selection::scan(Long64_t first, Long64_t last, Filler &filler) {
    const bool is_by_element = !x.arrays.empty() || !y.arrays.empty();
    const bool sums_weights = filler.is_weighted && weight.arrays.empty() && !steps.empty();
    for (place.entry = first; place.entry < last && !place.lengths_differ; place.entry++) {
        const double w = sums_weights ? weight.at(place, 0).number : 0;
        int n = -1;
        std::size_t n_steps = 0;
        for (;; n_steps++) {
            n_passed[n_steps]++;
            weight_passed[n_steps] += std::isfinite(w) ? w : 0;
            if (n_steps == steps.size())
                break;
            const Term &step = *steps[n_steps];
            if (!narrow(n, step)) {
                if (passes(step, 0))
                    continue;
                break;
            }
            std::size_t kept = 0;
            for (const int i : chosen)
                if (passes(step, i))
                    chosen[kept++] = i;
            chosen.resize(kept);
            if (!kept)
                break;
        }
        if (n_steps < steps.size())
            continue;
        if (is_by_element)
            narrow(n, x), narrow(n, y), narrow(n, weight);
        for (std::size_t k = 0; k < (is_by_element ? chosen.size() : 1); k++) {
            const int i = is_by_element ? chosen[k] : 0;
            const Value a = x.at(place, i), b = y.at(place, i), c = weight.at(place, i);
            if (a.exists && b.exists && c.exists)
                filler.take(a.number, b.number, c.number);
        }
    }
}

} // namespace RetortTables
