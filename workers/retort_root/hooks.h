// Hears what anybody asks of the interpreter: Python, a macro, or ROOT itself. ROOT has no callback
// for that, so entries of virtual tables are replaced. It follows bridge.h.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>

#include <cstring>
#include <utility>

namespace Retort {

inline bool overwrite(void *address, const void *bytes, std::size_t n, int protection) {
    const std::size_t at = reinterpret_cast<std::size_t>(address), page = sysconf(_SC_PAGESIZE);
    if (mprotect(reinterpret_cast<void *>(at / page * page), at % page + n, protection) != 0)
        return false;
    std::memcpy(address, bytes, n);
    return true;
}

// Returns the function that was there. In the Itanium ABI, a pointer to a virtual member begins
// with its offset in the table, plus one on some processors.
template <class Member, class Function>
Function *intercept(void *object, Member member, Function *substitute) {
    std::size_t offset;
    std::memcpy(&offset, &member, sizeof offset);
    Function **entry = *reinterpret_cast<Function ***>(object) + offset / sizeof(void *);
    Function *original = *entry;
    if (!overwrite(entry, &substitute, sizeof substitute, PROT_READ | PROT_WRITE))
        SysError("Retort", "cannot follow the interpreter");
    return original;
}

enum Request { kLine, kSource, kFile }; // a file comes as the command that loads it
enum Verdict { kPassOn, kDone, kFailed, kSubstituted };

using Status = TInterpreter::EErrorCode;
inline int (*decide)(int request, const char *code);
inline pthread_t main_thread;
inline std::string substitute; // the line that runs, after kSubstituted
inline std::string generated;  // the functions that ROOT has made of strings, each ended by \x1e
inline bool (*plain_declare)(TInterpreter *, const char *);
inline bool (*plain_load_text)(TInterpreter *, const char *);
inline int (*plain_load_file)(TInterpreter *, const char *);
inline Longptr_t (*plain_process)(TInterpreter *, const char *, Status *);
inline int (*plain_compile)(TSystem *, const char *, const char *, const char *, const char *,
                            unsigned);

// Code comes from the user if its caller is interpreted, as Python's calls are, or a compiled
// macro. gROOT passes lines on from libCore.
inline Verdict ask(Request request, const char *code, void *caller) {
    if (!pthread_equal(pthread_self(), main_thread) || std::exchange(is_own_request, false))
        return kPassOn;
    Dl_info place;
    const char *library = dladdr(caller, &place) ? std::strrchr(place.dli_fname, '/') : nullptr;
    const bool is_users = !library || std::strncmp(library, "/lib", 4) != 0 ||
                          (request == kLine && std::strncmp(library, "/libCore.", 9) == 0);
    return is_users && code ? Verdict(decide(request, code)) : kPassOn;
}

inline void note_if_generated(const char *code) {
    if (code && (std::strstr(code, "namespace R_rdf") || std::strstr(code, " TFormula____id") ||
                 std::strstr(code, " lambda__id"))) {
        const std::lock_guard<std::mutex> guard(mailbox().lock);
        generated.append(code).append(1, '\x1e');
    }
}

inline bool declare(TInterpreter *self, const char *code) {
    const bool is_own = is_own_request;
    if (const Verdict verdict = ask(kSource, code, __builtin_return_address(0)))
        return verdict == kDone;
    if (!plain_declare(self, code))
        return false;
    if (!is_own)
        note_if_generated(code);
    return true;
}

inline Longptr_t process_for(void *caller, TInterpreter *self, const char *line, Status *status) {
    if (!is_own_request && line && std::strncmp(line, "std::function", 13) == 0)
        note_if_generated(line);
    const Verdict verdict = ask(kLine, line, caller);
    if (verdict == kPassOn)
        return plain_process(self, line, status);
    if (verdict == kSubstituted)
        return plain_process(self, std::string(substitute).c_str(), status);
    if (status)
        *status = verdict == kDone ? TInterpreter::kNoError : TInterpreter::kRecoverable;
    return 0;
}

inline Longptr_t process(TInterpreter *self, const char *line, Status *status) {
    return process_for(__builtin_return_address(0), self, line, status);
}

inline void load_macro(TInterpreter *self, const char *path, Status *status) {
    process_for(__builtin_return_address(0), self, (std::string(".L ") + path).c_str(), status);
}

inline bool load_text(TInterpreter *self, const char *code) {
    const Verdict verdict = ask(kSource, code, __builtin_return_address(0));
    return verdict ? verdict == kDone : plain_load_text(self, code);
}

inline int load_file(TInterpreter *self, const char *path) {
    const std::string line = std::string(".L ") + path;
    const Verdict verdict = ask(kFile, line.c_str(), __builtin_return_address(0));
    return verdict ? verdict != kDone : plain_load_file(self, path);
}

// ACLiC's option c only compiles, and f compiles even what has not changed.
inline int compile_macro(TSystem *self, const char *path, const char *options, const char *library,
                         const char *directory, unsigned mode) {
    const TString letters = options;
    const std::string line = std::string(".L ") + path + (letters.Contains("f") ? "++" : "+");
    const Verdict verdict =
        letters.Contains("c") ? kPassOn : ask(kFile, line.c_str(), __builtin_return_address(0));
    return verdict ? verdict == kDone
                   : plain_compile(self, path, options, library, directory, mode);
}

inline void hook(std::size_t callback) {
    decide = reinterpret_cast<decltype(decide)>(callback);
    main_thread = pthread_self();
    plain_declare = intercept(gInterpreter, &TInterpreter::Declare, declare);
    plain_load_text = intercept(gInterpreter, &TInterpreter::LoadText, load_text);
    plain_load_file = intercept(gInterpreter, &TInterpreter::LoadFile, load_file);
    plain_compile = intercept(gSystem, &TSystem::CompileMacro, compile_macro);
    plain_process = intercept(gInterpreter, &TInterpreter::ProcessLine, process);
    intercept(gInterpreter, &TInterpreter::ProcessLineSynch, process);
    intercept(gInterpreter, &TInterpreter::LoadMacro, load_macro);
}

inline void set_substitute(const char *line) {
    substitute = line;
}

inline bool has_generated() {
    const std::lock_guard<std::mutex> guard(mailbox().lock);
    return !generated.empty();
}

inline std::string take_generated() {
    const std::lock_guard<std::mutex> guard(mailbox().lock);
    return hex(std::exchange(generated, ""));
}

} // namespace Retort
