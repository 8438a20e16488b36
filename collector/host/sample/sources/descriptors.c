#include "collector/host/sample/sources/descriptors.h"

#include "collector/host/process/sockets.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_EPOLLS = 1024,
    // Listing an epoll instance locks it, so the answer is kept for this many times as long.
    EPOLL_TIME_PARTS = 500,
};

typedef struct {
    TtWaitTarget target;
    gint64 expires;
} Epoll;

struct TtDescriptors {
    TtSockets *sockets;
    GHashTable *epolls; // By process and descriptor.
};

static void free_epoll(gpointer data) {
    g_free(((Epoll *)data)->target.name);
    g_free(data);
}

TtDescriptors *tt_descriptors_new(void) {
    TtDescriptors descriptors = {tt_sockets_new(),
                                 g_hash_table_new_full(NULL, NULL, NULL, free_epoll)};
    return g_memdup2(&descriptors, sizeof descriptors);
}

void tt_descriptors_free(TtDescriptors *descriptors) {
    tt_sockets_free(descriptors->sockets);
    g_hash_table_unref(descriptors->epolls);
    g_free(descriptors);
}

static char *name_by_number(int descriptor) {
    static const char *const standard[] = {"stdin", "stdout", "stderr"};
    return descriptor <= STDERR_FILENO ? g_strdup(standard[descriptor])
                                       : g_strdup_printf("fd %d", descriptor);
}

static TtWaitKind kind_of_file(const char *link) {
    struct statx status;
    if (statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE, &status) != 0)
        return TT_WAIT_FILE;
    return S_ISFIFO(status.stx_mode)  ? TT_WAIT_PIPE
           : S_ISCHR(status.stx_mode) ? TT_WAIT_EVENT
                                      : TT_WAIT_FILE;
}

TtWaitTarget tt_descriptors_describe(TtDescriptors *descriptors, GPid tid, int descriptor) {
    char link[48], text[PATH_MAX];
    g_snprintf(link, sizeof link, "/proc/%d/fd/%d", tid, descriptor);
    gssize length = readlink(link, text, sizeof text - 1);
    if (length <= 0)
        return (TtWaitTarget){TT_WAIT_OTHER, 0, NULL};
    text[length] = '\0';
    if (*text == '/')
        return (TtWaitTarget){kind_of_file(link), 0, g_strdup(text)};
    if (g_str_has_prefix(text, "pipe:"))
        return (TtWaitTarget){TT_WAIT_PIPE, 0, name_by_number(descriptor)};
    if (g_str_has_prefix(text, "socket:[")) {
        const TtSocket *socket = tt_sockets_find(descriptors->sockets, tid, link,
                                                 g_ascii_strtoull(strchr(text, '[') + 1, NULL, 10));
        return (TtWaitTarget){TT_WAIT_SOCKET, socket->listens ? TT_WAIT_FOR_CLIENTS : 0,
                              g_strdup(socket->name)};
    }
    // Such as "anon_inode:[eventfd]" or "anon_inode:inotify".
    char *name = g_strstrip(g_strdelimit(text + strcspn(text, ":"), ":[]", ' '));
    TtWaitKind kind = g_str_equal(name, "timerfd") ? TT_WAIT_SLEEP
                      : g_str_equal(name, "pidfd") ? TT_WAIT_CHILD
                                                   : TT_WAIT_EVENT;
    return (TtWaitTarget){kind, 0, kind == TT_WAIT_EVENT && *name ? g_strdup(name) : NULL};
}

static int merit_of(const TtWaitTarget *target) {
    return target->flags & TT_WAIT_FOR_CLIENTS ? 4
           : target->kind == TT_WAIT_SOCKET    ? 3
           : target->kind == TT_WAIT_PIPE      ? 2
                                               : target->kind != TT_WAIT_OTHER;
}

TtWaitTarget tt_descriptors_describe_any(TtDescriptors *descriptors, GPid tid, const int *several,
                                         guint count) {
    TtWaitTarget best = {count ? TT_WAIT_OTHER : TT_WAIT_SLEEP, 0, NULL};
    for (guint i = 0; i < MIN(count, TT_MOST_DESCRIPTORS) && !(best.flags & TT_WAIT_FOR_CLIENTS);
         i++) {
        TtWaitTarget target = tt_descriptors_describe(descriptors, tid, several[i]);
        gboolean is_better = merit_of(&target) > merit_of(&best);
        g_free(is_better ? best.name : target.name);
        if (is_better)
            best = target;
    }
    best.flags |= count > 1 ? TT_WAIT_SEVERAL : 0;
    return best;
}

static int compare_numbers(gconstpointer a, gconstpointer b) {
    return *(const int *)a - *(const int *)b;
}

// A server opens the sockets that listen before those of its clients.
static TtWaitTarget read_epoll(TtDescriptors *descriptors, GPid tid, int epoll) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fdinfo/%d", tid, epoll);
    g_autofree char *text = NULL;
    g_autoptr(GArray) watched = g_array_new(FALSE, FALSE, sizeof(int));
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return (TtWaitTarget){TT_WAIT_EVENT, 0, NULL};
    for (char *at = text; (at = strstr(at, "\ntfd:"));) {
        int number = (int)g_ascii_strtoll(at + strlen("\ntfd:"), &at, 10);
        g_array_append_val(watched, number);
    }
    g_array_sort(watched, compare_numbers);
    return tt_descriptors_describe_any(descriptors, tid, (const int *)watched->data, watched->len);
}

TtWaitTarget tt_descriptors_describe_epoll(TtDescriptors *descriptors, GPid pid, GPid tid,
                                           int epoll) {
    gpointer key = GSIZE_TO_POINTER((gsize)pid << 32 | (guint32)epoll);
    Epoll *known = g_hash_table_lookup(descriptors->epolls, key);
    gint64 now = g_get_monotonic_time();
    if (!known || known->expires < now) {
        if (g_hash_table_size(descriptors->epolls) > MOST_EPOLLS)
            g_hash_table_remove_all(descriptors->epolls);
        known = g_new(Epoll, 1);
        known->target = read_epoll(descriptors, tid, epoll);
        known->expires = now + (g_get_monotonic_time() - now + 1) * EPOLL_TIME_PARTS;
        g_hash_table_insert(descriptors->epolls, key, known);
    }
    return (TtWaitTarget){known->target.kind, known->target.flags, g_strdup(known->target.name)};
}
