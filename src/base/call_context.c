#include "base/call_context.h"

#include <sys/file.h>
#include <unistd.h>

static CallContext of_process;
static _Thread_local CallContext *of_thread = &of_process;

G_LOCK_DEFINE_STATIC(locks);

CallContext *call_context(void) {
    return of_thread;
}

void call_context_clear(CallContext *context) {
    for (const GSList *lock = context->locks; lock; lock = lock->next) {
        /* Closing is not enough, for a child that another thread has just forked has a copy. */
        flock(GPOINTER_TO_INT(lock->data), LOCK_UN);
        close(GPOINTER_TO_INT(lock->data));
    }
    g_clear_slist(&context->locks, NULL);
}

static void *new_c_locale(void *unused) {
    (void)unused;
    return newlocale(LC_ALL_MASK, "C", NULL);
}

CallScope call_scope_enter(CallContext *context) {
    static GOnce c_locale = G_ONCE_INIT;
    CallScope before = {of_thread, uselocale(g_once(&c_locale, new_c_locale, NULL))};
    of_thread = context;
    return before;
}

void call_scope_leave(const CallScope *before) {
    of_thread = before->context;
    uselocale(before->locale);
}

static void deliver(bool is_warning, const char *text) {
    CallContext *context = of_thread;
    g_autoptr(GMutexLocker) printing = g_mutex_locker_new(&context->printing);
    if (context->print)
        context->print(is_warning, text, context->data);
    else if (is_warning)
        fprintf(stderr, "Warning: %s\n", text);
    else {
        puts(text);
        fflush(stdout); /* a run that is killed must leave its last lines */
    }
}

void call_print(const char *text) {
    deliver(false, text);
}

void call_warn(const char *text) {
    deliver(true, text);
}

void call_becomes_interruptible(void) {
    if (of_thread->on_interruptible)
        of_thread->on_interruptible(of_thread->data);
}

void call_hold_lock(int fd) {
    G_LOCK(locks);
    of_thread->locks = g_slist_prepend(of_thread->locks, GINT_TO_POINTER(fd));
    G_UNLOCK(locks);
}
