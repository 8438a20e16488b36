#include "collector/host/attach/seccomp-check.h"

#include "collector/host/attach/preflight.h"
#include "collector/protocol/bpf.h"
#include "data/util/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <linux/audit.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#define ANY 0x7F0000001000 // For an address or a size.
#define CALL(name, ...)                                                                            \
    { #name, {SYS_##name, AUDIT_ARCH_X86_64, ANY, {__VA_ARGS__ } }, }

// What a remote call and dlopen() do, and what the runtime cannot do without.
static const struct {
    const char *name;
    struct seccomp_data call;
} needed[] = {
    CALL(getpid, 0),
    CALL(rt_sigprocmask, SIG_SETMASK, ANY, 0, 8),
    CALL(openat, (guint32)AT_FDCWD, ANY, O_RDONLY | O_CLOEXEC),
    CALL(read, ANY, ANY, ANY),
    CALL(pread64, ANY, ANY, ANY),
    CALL(fstat, ANY, ANY),
    CALL(newfstatat, ANY, ANY, ANY, AT_EMPTY_PATH),
    CALL(close, ANY),
    CALL(brk, ANY),
    CALL(getrandom, ANY, 8, 1),
    CALL(futex, ANY, FUTEX_WAIT_PRIVATE),
    CALL(futex, ANY, FUTEX_WAKE_PRIVATE),
    CALL(mmap, ANY, ANY, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED | MAP_DENYWRITE, ANY),
    CALL(mmap, 0, ANY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, (guint32)-1),
    CALL(mprotect, ANY, ANY, PROT_READ),
    CALL(mprotect, ANY, ANY, PROT_READ | PROT_WRITE | PROT_EXEC),
    CALL(munmap, ANY, ANY),
    CALL(shmat, ANY),
};

// Adds the thread's filters to a set of GBytes. The kernel shows them only to root, and there are
// none to show in strict mode.
static gboolean read_filters(GPid tid, GHashTable *filters) {
    for (gsize index = 0;; index++) {
        struct sock_filter steps[BPF_MAXINSNS];
        long length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, steps);
        if (length < 0)
            return index > 0 && errno == ENOENT;
        g_hash_table_add(filters, g_bytes_new(steps, length * sizeof *steps));
    }
}

static const char *find_forbidden(const struct sock_fprog *filter) {
    for (gsize i = 0; i < G_N_ELEMENTS(needed); i++)
        if (!tt_bpf_allows(filter, &needed[i].call))
            return needed[i].name;
    return NULL;
}

static gboolean refuse_unknown(GError **error) {
    g_set_error_literal(
        error, TT_ERROR, TT_ERROR_REFUSED,
        _("It has a seccomp filter that Ticktree cannot examine, and that could kill "
          "it. Attach as root, or start it with “ticktree record”."));
    return FALSE;
}

gboolean tt_seccomp_check_attach(const TtThreadStopper *stopper, TtFilterStore *store,
                                 GError **error) {
    g_autoptr(GHashTable) filters =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (guint i = 0; i < stopper->threads->len; i++) {
        const TtStoppedThread *thread = tt_stopper_thread(stopper, i);
        if (!thread->lost && tt_preflight_is_confined(thread->tid) &&
            !read_filters(thread->tid, filters))
            return refuse_unknown(error);
    }
    gint64 list = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, filters);
    for (gpointer bytes; g_hash_table_iter_next(&each, &bytes, NULL);) {
        struct sock_fprog filter = {g_bytes_get_size(bytes) / sizeof *filter.filter,
                                    (struct sock_filter *)g_bytes_get_data(bytes, NULL)};
        const char *forbidden = find_forbidden(&filter);
        if (forbidden) {
            g_set_error(error, TT_ERROR, TT_ERROR_REFUSED,
                        _("Its seccomp filter forbids the system call %s, which attaching and "
                          "detaching need. Start it with “ticktree record” instead."),
                        forbidden);
            return FALSE;
        }
        list = tt_filter_store_add(store, list, &filter);
    }
    store->attached = list;
    return list >= 0 || refuse_unknown(error);
}
