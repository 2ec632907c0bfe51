// The little that the worker cannot do from Python. cling compiles it when the session starts.
#include <cxxabi.h>
#include <execinfo.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <mutex>
#include <string>
#include <vector>

#include "TError.h"
#include "TInterpreter.h"
#include "TInterpreterValue.h"
#include "TROOT.h"
#include "TSystem.h"

namespace Retort {

// Texts wait here until Python takes them, so that they cross as one string, once.
struct Mailbox {
    std::mutex lock; // ROOT reports errors from any thread
    std::string messages;
    int n_warnings = 0;
    int n_errors = 0;
    bool cling_failed = false; // even if there was no room for its message
    std::string text;          // a value, or what an exception says
    std::string exception;
};

inline Mailbox &mailbox() {
    static Mailbox *box = new Mailbox; // never destroyed: ROOT reports errors during exit too
    return *box;
}

// Warnings and errors are counted apart, so that a flood of the first cannot hide the second.
constexpr int kMostOfEach = 10;

inline void post(int level, const char *location, const char *text) {
    Mailbox &box = mailbox();
    const std::lock_guard<std::mutex> guard(box.lock);
    if ((level >= kError ? box.n_errors : box.n_warnings)++ < kMostOfEach)
        box.messages += std::to_string(level) + '\x1f' + location + '\x1f' + text + '\x1e';
}

inline void handle(int level, Bool_t abort, const char *location, const char *text) {
    DefaultErrorHandler(level, abort, location, text);
    location = location ? location : "";
    const bool compiler = std::string(location) == "cling";
    // The compiler's notes come as Info, and belong with its errors.
    if (compiler && level >= kError)
        mailbox().cling_failed = true;
    if (compiler || (level >= kWarning && level >= gErrorIgnoreLevel))
        post(level, location, text);
}

// RooFit has no use for ROOT's handler, and prints "[#0] ERROR:Topic -- text" on std::cout.
class RooFitListener : public std::streambuf {
    std::streambuf *out = std::cout.rdbuf(this);
    std::mutex lock;
    std::string line;

    void end_line() {
        const std::size_t level = line.find("] "), topic = line.find(':'), text = line.find(" -- ");
        if (line.compare(0, 2, "[#") != 0 || !(level < topic && topic < text) || text == line.npos)
            return;
        const std::string where = line.substr(topic + 1, text - topic - 1);
        // A fit that strays reports these, and most often recovers.
        const bool is_passing =
            where == "Eval" || where == "Minimization" || where.find("Integration") != where.npos;
        const char initial = line[level + 2];
        if (initial == 'W' || initial == 'E' || initial == 'F')
            post(initial == 'W' || is_passing ? kWarning : kError, ("RooFit " + where).c_str(),
                 line.c_str() + text + 4);
    }
    std::streamsize xsputn(const char *text, std::streamsize n) override {
        const std::lock_guard<std::mutex> guard(lock);
        for (std::streamsize i = 0; i < n; i++) {
            if (text[i] == '\n') {
                end_line();
                line.clear();
            } else if (line.empty() || (line[0] == '[' && line.size() < 1000)) {
                line += text[i];
            }
        }
        return out->sputn(text, n);
    }
    int overflow(int c) override {
        const char byte = c;
        return c == EOF ? 0 : xsputn(&byte, 1) == 1 ? c : EOF;
    }
    int sync() override {
        return out->pubsync();
    }
};

inline int trace_fd;

// In place of ROOT's handler, which runs a debugger for many seconds or carries on regardless.
inline void crash(int number) {
    signal(SIGALRM, SIG_DFL);
    alarm(2); // the unwinder may want a lock that the crash left taken
    signal(number, SIG_DFL);
    prctl(PR_SET_DUMPABLE, 0UL); // a core file would take longer than the recovery
    void *frames[48];
    backtrace_symbols_fd(frames, backtrace(frames, 48), trace_fd);
    raise(number);
}

inline void listen() {
    SetErrorHandler(handle);
    gInterpreter->ReportDiagnosticsToErrorHandler(true);
    new RooFitListener;
}

inline void catch_crashes(int fd) {
    trace_fd = fd;
    for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT})
        signal(number, crash);
}

// Python's is too small for the unwinder.
inline void enlarge_signal_stack() {
    static char memory[1 << 18];
    const stack_t stack = {memory, 0, sizeof memory};
    sigaltstack(&stack, nullptr);
}

inline bool has_canvases() {
    return !gROOT->GetListOfCanvases()->IsEmpty();
}

inline bool has_messages() {
    const std::lock_guard<std::mutex> guard(mailbox().lock);
    return !mailbox().messages.empty();
}

// As hexadecimal, which reaches Python unchanged whatever the bytes and the version of cppyy.
inline std::string hex(const std::string &bytes) {
    std::string digits;
    for (const unsigned char byte : bytes)
        digits.append(1, "0123456789abcdef"[byte / 16]).append(1, "0123456789abcdef"[byte % 16]);
    return digits;
}

// A last "!" says that cling reported an error.
inline std::string take_messages() {
    Mailbox &box = mailbox();
    const std::lock_guard<std::mutex> guard(box.lock);
    const std::string taken = hex(box.messages) + (box.cling_failed ? "!" : "");
    box.messages.clear();
    box.cling_failed = false;
    box.n_warnings = box.n_errors = 0;
    return taken;
}

// Windows, timers and a THttpServer live on this. What they report is no fault of the next cell's.
inline void handle_events() {
    try {
        gSystem->ProcessEvents();
    } catch (const std::exception &error) {
        Warning("ProcessEvents", "%s", error.what());
    }
    take_messages();
}

inline std::string text() {
    return hex(mailbox().text);
}

inline std::string exception() {
    return hex(mailbox().exception);
}

constexpr int kThrew = -1;

inline int note_exception(const std::string &what) {
    char *name =
        abi::__cxa_demangle(abi::__cxa_current_exception_type()->name(), nullptr, nullptr, nullptr);
    mailbox().exception = name ? name : "unknown";
    mailbox().text = what;
    std::free(name);
    return kThrew;
}

// Set for the next request to the interpreter, which hooks.h then passes straight on.
inline bool is_own_request = false;

enum Mode { kProcess, kEvaluate, kDeclare };

// Returns a TInterpreter::EErrorCode, or kThrew.
inline int run(const char *code, int mode) {
    TInterpreter::EErrorCode status = TInterpreter::kNoError;
    std::string shown;
    is_own_request = mode != kEvaluate;
    try {
        if (mode == kEvaluate) {
            const auto value = gInterpreter->MakeInterpreterValue();
            if (!gInterpreter->Evaluate(code, *value))
                status = TInterpreter::kRecoverable;
            else if (value->IsValid())
                shown = value->ToString();
        } else if (mode == kDeclare) {
            if (!gInterpreter->Declare(code))
                status = TInterpreter::kRecoverable;
        } else {
            gInterpreter->ProcessLine(code, &status);
        }
    } catch (const std::exception &error) {
        return note_exception(error.what());
    } catch (const std::string &error) {
        return note_exception(error);
    } catch (const char *error) {
        return note_exception(error);
    } catch (...) {
        return note_exception("");
    }
    mailbox().text = shown;
    return status;
}

// For what may fail and no harm done. Messages must have been taken first.
inline bool attempt(const char *code, int mode) {
    const int level = gErrorIgnoreLevel;
    gErrorIgnoreLevel = kFatal;
    const int status = run(code, mode);
    gErrorIgnoreLevel = level;
    take_messages();
    return status == TInterpreter::kNoError;
}

} // namespace Retort
