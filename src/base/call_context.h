/* What belongs to one call into the library and not to the process, so that several calculations
 * can run side by side. Each thread is in one context. Outside any call that is the process's own,
 * which prints to the standard streams.
 *
 * A thread that works for another must enter that one's context before it logs, formats a number,
 * writes a file or looks for an interrupt. math/threads.h does so; an OpenMP region does not. */
#pragma once

#include "base/file.h"

#include <locale.h>
#include <signal.h>

/* It starts zeroed, but for the first group, whose members may be NULL too. */
typedef struct {
    void (*print)(bool is_warning, const char *text, void *data);
    void (*on_interruptible)(void *data);
    const volatile sig_atomic_t *interrupt;
    void *data;

    GMutex printing;
    GMutex guarding;
    WriteGuard guard; /* as file_guard_writes has set it */
    void *guard_data;
    GSList *locks; /* the descriptors of directory_lock */
} CallContext;

/* The calling thread's. */
CallContext *call_context(void);
/* Lifts its locks. */
void call_context_clear(CallContext *context);

typedef struct {
    CallContext *context;
    locale_t locale;
} CallScope;

/* Puts the thread into `context`, and into the C locale. Returns what it was in before. */
CallScope call_scope_enter(CallContext *context);
void call_scope_leave(const CallScope *before);
/* Until the end of the block. */
#define WITHIN_CALL(context)                                                                       \
    G_GNUC_UNUSED __attribute__((cleanup(call_scope_leave))) CallScope call_scope =                \
        call_scope_enter(context)

/* Each takes one line or more, without the last line's end. */
void call_print(const char *text);
void call_warn(const char *text);

/* Tells the caller that from now on an interrupt stops the work in good order. */
void call_becomes_interruptible(void);
/* Keeps a descriptor open until the context is cleared. */
void call_hold_lock(int fd);
