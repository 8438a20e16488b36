#include "collector/host/process/descriptor-limit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

static struct rlimit original; // All 0 until it was raised.

static gpointer raise_once(gpointer unused) {
    if (getrlimit(RLIMIT_NOFILE, &original) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){original.rlim_max, original.rlim_max});
    return NULL;
}

void tt_descriptor_limit_raise(void) {
    static GOnce once = G_ONCE_INIT;
    g_once(&once, raise_once, NULL);
}

void tt_descriptor_limit_restore(void) {
    if (original.rlim_max > 0)
        setrlimit(RLIMIT_NOFILE, &original);
}

gboolean tt_descriptor_is_spare(int descriptor) {
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)descriptor < limit.rlim_cur / 2;
}

gboolean tt_descriptor_limit_is_reached(void) {
    int probe = open("/", O_PATH | O_CLOEXEC);
    if (probe < 0)
        return errno == EMFILE || errno == ENFILE;
    close(probe);
    return FALSE;
}
