// The columns of an RNTuple, read where they lie. It follows columns.h.
#pragma cling optimize(2)
#include "ROOT/RNTupleReader.hxx"
#include "RVersion.h"

namespace RetortTables {

#if ROOT_VERSION_CODE >= ROOT_VERSION(6, 36, 0)
namespace Tuples = ROOT;
#else
namespace Tuples = ROOT::Experimental;
#endif

struct Field {
    std::string name, type;
    std::size_t id, parent, repetitions;
    bool is_collection;
};

struct Tuple {
    std::shared_ptr<Tuples::RNTupleReader> reader;
    std::vector<Field> fields; // each before its children
    Long64_t entries;

    Tuple(const char *name, const char *path) : reader(Tuples::RNTupleReader::Open(name, path)) {
        entries = reader->GetNEntries();
        list(reader->GetDescriptor().GetFieldZeroId());
    }
    void list(std::size_t parent) {
        for (const auto &field : reader->GetDescriptor().GetFieldIterable(parent)) {
            const auto structure = field.GetStructure();
            fields.push_back({field.GetFieldName(), field.GetTypeName(), field.GetId(), parent,
                              field.GetNRepetitions(),
                              structure == decltype(structure)::kCollection});
            list(field.GetId());
        }
    }
};

// A number or a string: by itself, repeated in an array, or within one collection.
struct FieldColumn : Column {
    std::shared_ptr<Tuples::RNTupleReader> reader; // which must outlive the views
    decltype(std::declval<Tuples::RNTupleReader &>().GetView<void>(0)) view;
    std::unique_ptr<Tuples::RNTupleCollectionView> collection;
    const void *place = view.GetValue().GetPtr<void>().get();
    std::vector<Long64_t> integers;
    std::vector<std::string> texts;
    int type; // an EDataType, or kCharStar for a string
    std::size_t repetitions;

    FieldColumn(Tuple &tuple, std::size_t id, int type, Long64_t collection_id,
                std::size_t repetitions)
        : reader(tuple.reader), view(tuple.reader->GetView<void>(id)), type(type),
          repetitions(repetitions) {
        if (collection_id >= 0)
            collection.reset(
                new Tuples::RNTupleCollectionView(tuple.reader->GetCollectionView(collection_id)));
        kind = type == kCharStar ? kText : type == kFloat_t || type == kDouble_t ? kReal : kInteger;
        is_array = collection || repetitions;
    }
    void take() {
        values.push_back(kind == kText ? 0 : number_at<double>(place, 0, type));
        if (kind == kText)
            texts.push_back(*static_cast<const std::string *>(place));
        else if (type == kLong64_t || type == kULong64_t)
            integers.push_back(number_at<Long64_t>(place, 0, type));
    }
    void read(Long64_t entry) override;
    Long64_t integer(int i) override {
        return integers.empty() ? Long64_t(values[i]) : integers[i];
    }
    const char *text(int i) override {
        return texts[i].c_str();
    }
};

void FieldColumn::read(Long64_t entry) {
    values.clear();
    integers.clear();
    texts.clear();
    if (collection) {
        for (const auto index : collection->GetCollectionRange(entry)) {
            view(index);
            take();
        }
        return;
    }
    const std::size_t n = std::max<std::size_t>(repetitions, 1);
    for (std::size_t i = 0; i < n; i++) {
        view(entry * n + i);
        take();
    }
}

} // namespace RetortTables
