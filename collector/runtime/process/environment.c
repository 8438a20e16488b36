#include "collector/runtime/process/environment.h"

#include "collector/runtime/base/seccomp.h"
#include "collector/runtime/base/text.h"
#include "collector/runtime/process/sandbox.h"
#include "collector/runtime/timing/rpc-cache.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="
#define SEGMENT TT_SEGMENT_VARIABLE "="

static char **find_last(char *const *environment, const char *prefix) {
    char *const *found = NULL;
    for (; environment && *environment; environment++)
        if (tt_after(*environment, prefix))
            found = environment;
    return (char **)found;
}

char *tt_environment_get(char *const *environment, const char *prefix) {
    char **entry = find_last(environment, prefix);
    return entry ? tt_after(*entry, prefix) : NULL;
}

// Returns the new end.
static char **remove_entry(char **entry) {
    while ((entry[0] = entry[1]))
        entry++;
    return entry;
}

static long take_number(const char **text) {
    long number = 0;
    for (; **text >= '0' && **text <= '9' && number < INT32_MAX; ++*text)
        number = 10 * number + (**text - '0');
    *text += **text == ':';
    return number;
}

// The value is "ID:LENGTH" or "ID:LENGTH:FILTERS", where the last LENGTH bytes of LD_PRELOAD are
// Ticktree's. The program's own libraries come first, so that they stand in for what they would
// alone. The loader goes by the last LD_PRELOAD, so the program's own is normally still there,
// before ours. A shell merges them.
TtInheritance tt_environment_take(char **environment) {
    char **entry = find_last(environment, SEGMENT);
    if (!entry)
        return (TtInheritance){.segment = -1};
    const char *value = tt_after(*entry, SEGMENT);
    TtInheritance inheritance = {.segment = take_number(&value)};
    size_t ours = (size_t)take_number(&value);
    inheritance.filters = take_number(&value);
    remove_entry(entry);
    if (!ours || !(entry = find_last(environment, PRELOAD)))
        return inheritance;
    char *libraries = tt_after(*entry, PRELOAD);
    size_t length = tt_length(libraries);
    char **first = environment;
    while (!tt_after(*first, PRELOAD))
        first++;
    if (first == entry && length > ours) {
        libraries[length - ours - 1] = '\0';
        return inheritance;
    }
    // Some programs look for the auxiliary vector right after the environment. The two words that
    // have come free become an entry of it that means nothing.
    remove_entry(entry)[1] = (char *)AT_IGNORE;
    return inheritance;
}

// From another IPC namespace the segment's id means nothing, or some other segment.
static bool can_reach_segment(const TtHeader *header) {
    struct shmid_ds status = {0};
    return TT_SYSCALL(SYS_shmctl, header->segment, IPC_STAT, &status) == 0 &&
           status.shm_segsz == header->size;
}

// The child maps the segment before it knows of any filter. The others are the checks made here.
static bool filters_allow_start(const TtHeader *header) {
    return TT_SECCOMP_ALLOWS(SYS_shmat, header->segment) &&
           TT_SECCOMP_ALLOWS(SYS_shmctl, header->segment, IPC_STAT, (long)header) &&
           TT_SECCOMP_ALLOWS(SYS_faccessat, AT_FDCWD, (long)header, R_OK) &&
           TT_SECCOMP_ALLOWS(SYS_geteuid, 0);
}

static bool give_up(TtOmission reason, const char *program) {
    tt_rpc_ask_aside(
        &(TtRpcRequest){.kind = TT_REQUEST_OMISSION, .value = reason, .text = program});
    return false;
}

bool tt_environment_hand_over(TtHandover *handover, const char *program, char *const *environment,
                              bool executes) {
    const TtHeader *header = tt_runtime.header;
    // A Ticktree that runs under Ticktree keeps its own program.
    if (!header || find_last(environment, SEGMENT) || !tt_runtime_is_recording())
        return false;
    long filters = filters_allow_start(header) ? tt_sandbox_bequeath() : -1;
    if (filters < 0)
        return give_up(TT_OMISSION_SECCOMP, program);
    char *end = handover->preload + sizeof handover->preload;
    char *libraries = tt_append(handover->preload, end, PRELOAD);
    const char *theirs = tt_environment_get(environment, PRELOAD);
    if (theirs)
        libraries = tt_append(tt_append(libraries, end, theirs), end, ":");
    TtRpcRequest question = {
        .kind = TT_REQUEST_EXEC,
        .address = executes ? (uint64_t)TT_SYSCALL(SYS_gettid) : 0,
        .value = TT_SYSCALL(SYS_geteuid),
        .text = program,
        .reply = libraries,
        .reply_size = (size_t)(end - libraries),
    };
    if (!tt_rpc_ask_aside(&question) || !question.answer)
        return false;
    // The loader would complain aloud of a library it cannot read, as after a chroot.
    char *last = libraries;
    for (char *at = libraries; *at; at++)
        last = *at == ':' ? at + 1 : last;
    size_t ours = tt_length(libraries);
    if (libraries + ours == end - 1 || TT_SYSCALL(SYS_faccessat, AT_FDCWD, last, R_OK) != 0 ||
        !can_reach_segment(header))
        return give_up(TT_OMISSION_NO_RUNTIME, program);
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    TT_SYSCALL(SYS_prlimit64, 0, RLIMIT_AS, NULL, &limit);
    if (limit.rlim_cur / 2 < header->size)
        return give_up(TT_OMISSION_ADDRESS_LIMIT, program);
    end = handover->segment + sizeof handover->segment;
    char *at = tt_append_number(tt_append(handover->segment, end, SEGMENT), end,
                                (uint64_t)header->segment);
    at = tt_append_number(tt_append(at, end, ":"), end, ours);
    if (filters)
        tt_append_number(tt_append(at, end, ":"), end, (uint64_t)filters);
    return true;
}
