#include "app/recording/signal-sentinel.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void block_all(gpointer unused) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
}

void tt_signal_sentinel_renew(TtSignalSentinel *sentinel) {
    TtSignalSentinel earlier = *sentinel;
    *sentinel = (TtSignalSentinel){0};
    // As another program it escapes "pkill ticktree". If it cannot start, nothing is seen, and so
    // no signal is lost.
    if (g_spawn_async_with_pipes("/", (char *[]){"/bin/cat", NULL}, (char *[]){NULL},
                                 G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL |
                                     G_SPAWN_CLOEXEC_PIPES | G_SPAWN_DO_NOT_REAP_CHILD,
                                 block_all, NULL, &sentinel->pid, &sentinel->input, NULL, NULL,
                                 NULL))
        g_snprintf(sentinel->status, sizeof sentinel->status, "/proc/%d/status", sentinel->pid);
    tt_signal_sentinel_clear(&earlier);
}

void tt_signal_sentinel_clear(TtSignalSentinel *sentinel) {
    if (sentinel->pid > 0) {
        kill(sentinel->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(sentinel->pid, NULL, 0));
        close(sentinel->input);
    }
    *sentinel = (TtSignalSentinel){0};
}

guint64 tt_signal_sentinel_seen(const TtSignalSentinel *sentinel) {
    static const char label[] = "\nShdPnd:";
    char text[16384] = "";
    int file = open(sentinel->status, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const char *mask = read(file, text, sizeof text - 1) > 0 ? strstr(text, label) : NULL;
    close(file);
    return mask ? strtoull(mask + strlen(label), NULL, 16) : 0;
}
