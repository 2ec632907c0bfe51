// cling does not relink, and frames, TF1s and Python hold pointers to functions. So the first
// instruction of a function that has been defined again becomes a jump to the new one.
#include <map>
#include <stdexcept>
#include <typeinfo>

namespace RetortEntries {

struct Entry {
    char *address = nullptr; // null if the name is overloaded, or a template's
    std::string type;

    template <class R, class... A> static Entry of(R (*function)(A...)) {
        return {reinterpret_cast<char *>(function), typeid(function).name()};
    }
};

inline bool write_jump(char *from, char *to) {
#if defined(__x86_64__)
    // jmp *0(%rip), and the address. Functions begin at multiples of 16, so there is room.
    unsigned char code[14] = {0xff, 0x25};
    std::memcpy(code + 6, &to, sizeof to);
    const bool fits = reinterpret_cast<std::size_t>(from) % 16 == 0;
#elif defined(__aarch64__)
    const std::ptrdiff_t words = (to - from) / 4;
    const std::uint32_t code[1] = {0x14000000U | (std::uint32_t(words) & 0x3ffffffU)}; // b
    const bool fits = std::abs(words) < 1 << 25;
#else
    const char code[1] = {};
    const bool fits = false;
#endif
    if (!fits || !Retort::overwrite(from, code, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC))
        return false;
    __builtin___clear_cache(from, from + sizeof code);
    return true;
}

[[noreturn]] inline void refuse() {
    throw std::runtime_error(
        "this calls C++ whose definition has since changed its type, or no longer compiles; "
        "recover: run the code that made the frame or the function again");
}

inline std::map<std::string, std::vector<Entry>> &known() {
    static auto *entries = new std::map<std::string, std::vector<Entry>>;
    return *entries;
}

inline bool add(const char *name, const Entry &entry) {
    known()[name].push_back(entry);
    return true;
}

enum Outcome { kRedirected, kRefusing, kUntouched };

// Sends all earlier entries of the name to its last, or else to `refuse`. Returns the worst that
// became of the one before the last.
inline int redirect(const char *name, bool is_valid) {
    std::vector<Entry> &entries = known()[name];
    Outcome outcome = kUntouched;
    for (std::size_t i = 0; i + is_valid < entries.size(); i++) {
        const Entry &old = entries[i], &last = entries.back();
        const bool fits = is_valid && old.type == last.type;
        if (!old.address || (is_valid && !last.address) || (fits && old.address == last.address))
            outcome = kUntouched;
        else if (!write_jump(old.address, fits ? last.address : reinterpret_cast<char *>(refuse)))
            outcome = kUntouched;
        else
            outcome = fits ? kRedirected : kRefusing;
    }
    return outcome;
}

// RDataFrame numbers its functions by the size of its cache, so an entry is renamed, not erased.
inline void evict(std::size_t cache, const std::string &function) {
    auto &functions = *reinterpret_cast<std::unordered_map<std::string, std::string> *>(cache);
    for (const auto &[code, name] : functions) {
        if (name == function) {
            functions.erase(std::string(code));
            functions[function] = "";
            return;
        }
    }
}

} // namespace RetortEntries
