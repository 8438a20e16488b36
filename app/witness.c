#include "app/witness.h"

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

void tt_witness_renew(TtWitness *witness) {
    TtWitness earlier = *witness;
    *witness = (TtWitness){0};
    // As another program it escapes "pkill ticktree". If it cannot start, nothing is seen, and so
    // no signal is lost.
    if (g_spawn_async_with_pipes("/", (char *[]){"/bin/cat", NULL}, (char *[]){NULL},
                                 G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL |
                                     G_SPAWN_CLOEXEC_PIPES | G_SPAWN_DO_NOT_REAP_CHILD,
                                 block_all, NULL, &witness->pid, &witness->input, NULL, NULL, NULL))
        g_snprintf(witness->status, sizeof witness->status, "/proc/%d/status", witness->pid);
    tt_witness_clear(&earlier);
}

void tt_witness_clear(TtWitness *witness) {
    if (witness->pid > 0) {
        kill(witness->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(witness->pid, NULL, 0));
        close(witness->input);
    }
    *witness = (TtWitness){0};
}

guint64 tt_witness_seen(const TtWitness *witness) {
    static const char label[] = "\nShdPnd:";
    char text[16384] = "";
    int file = open(witness->status, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const char *mask = read(file, text, sizeof text - 1) > 0 ? strstr(text, label) : NULL;
    close(file);
    return mask ? strtoull(mask + strlen(label), NULL, 16) : 0;
}
