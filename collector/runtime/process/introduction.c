#include "collector/runtime/process/introduction.h"

#include "collector/runtime/base/chunks.h"
#include "collector/runtime/ipc/rpc-client.h"
#include "collector/runtime/process/sandbox.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

TtHeader *tt_introduction_map(long segment, long filters) {
    TtHeader *header = tt_attach_segment(segment, 0);
    if (!header)
        return NULL;
    if (header->magic != TT_LAYOUT_MAGIC) {
        TT_SYSCALL(SYS_shmdt, header);
        return NULL;
    }
    tt_sandbox_inherit(header, filters);
    TT_SYSCALL(SYS_madvise, header, header->size, MADV_DONTDUMP);
    return header;
}

// Whether the host's pid namespace is the caller's.
static bool shares_pids(void) {
    struct stat space = {0};
    if (TT_SYSCALL(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &space, 0) == 0)
        return space.st_ino == tt_runtime.header->pid_namespace;
    return !tt_runtime.foreign && TT_SYSCALL(SYS_getpid) != 1;
}

static uint32_t take_serial(void) {
    return __atomic_add_fetch(&tt_runtime.header->next_serial, 1, __ATOMIC_RELAXED);
}

// The kernel gives the creator of a segment by the pid that it has for whoever asks.
static int32_t find_outer_pid(void) {
    long id = TT_SYSCALL(SYS_shmget, IPC_PRIVATE, 1, IPC_CREAT | 0600);
    void *token = tt_attach_segment(id, 0);
    TT_SYSCALL(SYS_shmctl, id, IPC_RMID, NULL);
    TtRpcRequest question = {.kind = TT_REQUEST_CREATOR, .value = id};
    bool known = token && tt_rpc_ask(&question) && question.answer > 0;
    TT_SYSCALL(SYS_shmdt, token);
    return known ? (int32_t)question.answer : -1;
}

bool tt_introduction_make(void (*prepare)(bool is_forked)) {
    bool is_forked = tt_runtime.serial != 0;
    tt_runtime.serial = take_serial();
    tt_runtime.pid = (int32_t)TT_SYSCALL(SYS_getpid);
    tt_runtime.foreign = !shares_pids();
    tt_runtime.outer_pid = -1;
    if (tt_runtime.foreign)
        tt_runtime.outer_pid = find_outer_pid();
    tt_runtime.process = tt_chunk_take();
    if (!tt_runtime.process) {
        __atomic_add_fetch(&tt_runtime.header->lost_threads, 1, __ATOMIC_RELAXED);
        return false;
    }
    tt_runtime.process->counters_paused = tt_is_paused(TT_READ(tt_runtime.header->pause));
    prepare(is_forked);
    TtRpcRequest question = {
        .kind = TT_REQUEST_START,
        .address = (uintptr_t)tt_runtime.process,
        .value = (int64_t)(uintptr_t)tt_runtime.header,
    };
    return tt_rpc_ask(&question);
}
