#include "collector/host/sample/waits/futex.h"

#include "data/demangle/demangle.h"

#include <linux/futex.h>

// Frames further out are the program's own, whose names prove nothing.
enum { DEEPEST_FRAME = 8, RWLOCK_FUTEXES = 8 };

#define MUTEX TT_WAIT_LOCK, TT_WAIT_HAS_OWNER
#define RWLOCK TT_WAIT_LOCK, TT_WAIT_HAS_OWNER | TT_WAIT_READ_WRITE

// Parts of symbols, mangled or not. The innermost frame that has one decides.
static const struct {
    const char *part;
    TtWaitKind kind;
    guint32 flags;
} signs[] = {
    {"lll_lock_wait_private", TT_WAIT_LOCK, 0}, // Within malloc() or stdio.
    {"pthread_mutex_", MUTEX},
    {"mtx_lock", MUTEX},
    {"mtx_timedlock", MUTEX},
    {"pthread_rwlock_", RWLOCK},
    {"pthread_join", TT_WAIT_THREAD, 0},
    {"join_ex", TT_WAIT_THREAD, 0},
    {"join_np", TT_WAIT_THREAD, 0},
    {"thrd_join", TT_WAIT_THREAD, 0},
    {"pthread_cond_", TT_WAIT_CONDITION, 0},
    {"sem_wait", TT_WAIT_CONDITION, 0},
    {"sem_timedwait", TT_WAIT_CONDITION, 0},
    {"sem_clockwait", TT_WAIT_CONDITION, 0},
    {"Condvar", TT_WAIT_CONDITION, 0},
    {"lock_contended", TT_WAIT_LOCK, 0}, // Rust's standard library.
    {"read_contended", TT_WAIT_LOCK, 0},
    {"write_contended", TT_WAIT_LOCK, 0},
    {"RawMutex", TT_WAIT_LOCK, 0}, // parking_lot.
    {"RawRwLock", TT_WAIT_LOCK, 0},
    {"runtime.lock2", TT_WAIT_LOCK, 0}, // Go's scheduler.
    {"g_mutex_lock", TT_WAIT_LOCK, 0},
    {"gomp_mutex_lock", TT_WAIT_LOCK, 0},
    {"__cxa_guard_acquire", TT_WAIT_LOCK, 0},
    // After a stop, the kernel resumes these through a call that no longer says what it is for.
    {"nanosleep", TT_WAIT_SLEEP, 0},
    {"poll", TT_WAIT_EVENT, 0},
};

// Python's global lock is built of a condition and a mutex, which lie in `_PyRuntime`.
static const char *const taking_gil[] = {"take_gil", "PyEval_RestoreThread", "PyEval_AcquireThread",
                                         NULL};

static const TtCodeFunction *function_at(const GArray *path, guint index) {
    return g_array_index(path, TtStackFrame, index).function;
}

static gboolean fits(const TtWaitCall *call, TtWaitKind kind, guint depth) {
    if (kind == TT_WAIT_SLEEP || kind == TT_WAIT_EVENT)
        return !call->futex && depth == 0;
    return TRUE;
}

static gboolean find_sign(TtWaitCall *call, const GArray *path) {
    for (guint at = 0; at < MIN(path->len, DEEPEST_FRAME); at++) {
        const char *symbol = function_at(path, at)->symbol;
        for (gsize i = 0; i < G_N_ELEMENTS(signs); i++)
            if (strstr(symbol, signs[i].part) && fits(call, signs[i].kind, at)) {
                call->kind = signs[i].kind;
                call->flags = signs[i].flags;
                return TRUE;
            }
    }
    return FALSE;
}

static gboolean takes_gil(const GArray *path) {
    for (guint at = 0; at < MIN(path->len, DEEPEST_FRAME); at++)
        if (g_strv_contains(taking_gil, function_at(path, at)->symbol))
            return TRUE;
    return FALSE;
}

// Locks sleep on the value 2 by a convention that glibc follows, and its conditions use another
// operation. A condition that has been signalled takes its mutex back in this way too.
static void judge_by_call(TtWaitCall *call, gboolean has_sign) {
    gboolean is_plain = call->operation == FUTEX_WAIT && call->value == 2;
    if (tt_wait_call_inherits_priority(call) || (is_plain && call->kind != TT_WAIT_LOCK)) {
        call->kind = TT_WAIT_LOCK;
        call->flags = has_sign || !is_plain ? TT_WAIT_HAS_OWNER : 0;
    }
}

char *tt_futex_classify(TtWaitCall *call, const GArray *path, TtAddressSpace *space) {
    if (!call->futex && call->kind != TT_WAIT_OTHER)
        return NULL;
    gboolean has_sign = find_sign(call, path);
    if (!call->futex)
        return NULL;
    const TtCodeModule *module = function_at(path, 0)->module;
    if (has_sign || tt_wait_call_inherits_priority(call) ||
        (module && module->role == TT_ROLE_C_LIBRARY &&
         !g_str_equal(function_at(path, 0)->symbol, "syscall")))
        judge_by_call(call, has_sign);
    guint64 offset, address = call->futex;
    if (call->flags & TT_WAIT_READ_WRITE)
        address = (address - RWLOCK_FUTEXES) & ~(guint64)7;
    const char *symbol = tt_address_space_variable_at(space, address, &offset);
    if (has_sign && (takes_gil(path) || g_strcmp0(symbol, "_PyRuntime") == 0) &&
        call->kind != TT_WAIT_THREAD) {
        *call = (TtWaitCall){.kind = TT_WAIT_LOCK};
        return g_strdup("GIL");
    }
    if (!symbol)
        return NULL;
    g_autofree char *demangled = tt_demangle(symbol);
    const char *name = demangled ? demangled : symbol;
    // Where other things begin is not known, only where their futex is.
    return offset && call->flags & TT_WAIT_HAS_OWNER
               ? g_strdup_printf("%s+%" G_GUINT64_FORMAT, name, offset)
               : g_strdup(name);
}
