// Stands in for the functions that start programs. These run in signal handlers and in the child of
// a vfork, so their memory is on the stack.
#include "collector/runtime/process/exec.h"

#include "collector/runtime/base/interpose.h"
#include "collector/runtime/base/modules.h"
#include "collector/runtime/base/seccomp.h"
#include "collector/runtime/base/text.h"
#include "collector/runtime/process/environment.h"
#include "collector/runtime/timing/rpc-cache.h"
#include "collector/runtime/timing/thread-end.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <wordexp.h>

enum {
    PATH_SIZE = 512,
    // The child that the C library spawns has some 32 kB of stack.
    MOST_VARIABLES_ON_STACK = 1024,
    // The kernel's limit for one argument.
    COMMAND_SIZE = 128 * 1024,
};

// The arguments of any of these functions.
typedef struct {
    TtNext function;
    const char *path;
    char *const *argv, *const *environment;
    int descriptor, flags;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
    const long *registers; // For a bare system call, which is like `function`.
} Start;

static const char *search_path(const char *name, char *buffer) {
    const char *folders = tt_environment_get(environ, "PATH=");
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        char *at = buffer, *end = buffer + PATH_SIZE;
        for (; *folders && *folders != ':'; folders++)
            at = tt_append(at, end, (char[]){*folders, '\0'});
        tt_append(tt_append(at, end, at == buffer ? "" : "/"), end, name);
        if (TT_SYSCALL(SYS_faccessat, AT_FDCWD, buffer, X_OK) == 0 || !*folders)
            return buffer;
    }
}

// A path by which the host can find the program.
static const char *program_of(const Start *start, char *buffer) {
    bool searches = start->function == TT_NEXT_EXECVPE || start->function == TT_NEXT_POSIX_SPAWNP;
    for (const char *at = start->path; searches && *at; at++)
        searches = *at != '/';
    if (searches)
        return search_path(start->path, buffer);
    bool has_descriptor = start->function == TT_NEXT_FEXECVE || start->function == TT_NEXT_EXECVEAT;
    if (!has_descriptor || start->descriptor == AT_FDCWD || start->path[0] == '/')
        return start->path;
    char *end = buffer + PATH_SIZE;
    char *at = tt_append_number(tt_append(buffer, end, "/proc/self/fd/"), end,
                                (uint64_t)start->descriptor);
    tt_append(tt_append(at, end, start->path[0] ? "/" : ""), end, start->path);
    return buffer;
}

static int call_kernel(const Start *start, char *const *environment) {
    bool is_at = start->function == TT_NEXT_EXECVEAT;
    long arguments[6];
    __builtin_memcpy(arguments, start->registers, sizeof arguments);
    arguments[2 + is_at] = (long)environment;
    return (int)tt_syscall_for_program(is_at ? SYS_execveat : SYS_execve, arguments);
}

static int call_next(const Start *start, char *const *environment) {
    if (start->registers)
        return call_kernel(start, environment);
    void *next = tt_next(start->function);
    if (start->pid)
        return ((__typeof__(posix_spawn) *)next)(start->pid, start->path, start->actions,
                                                 start->attributes, start->argv, environment);
    if (start->function == TT_NEXT_FEXECVE)
        return ((__typeof__(fexecve) *)next)(start->descriptor, start->argv, environment);
    if (start->function == TT_NEXT_EXECVEAT)
        return ((__typeof__(execveat) *)next)(start->descriptor, start->path, start->argv,
                                              environment, start->flags);
    return ((__typeof__(execve) *)next)(start->path, start->argv, environment);
}

static void follow(long pid) {
    if (!tt_runtime.foreign)
        tt_rpc_ask_aside(&(TtRpcRequest){.kind = TT_REQUEST_FOLLOW, .value = pid});
}

static int call_with_handover(const Start *start, TtHandover *handover) {
    size_t count = 0;
    while (start->environment && start->environment[count])
        count++;
    size_t size = (count + 3) * sizeof(char *);
    char **mapped = count > MOST_VARIABLES_ON_STACK ? tt_map(size) : NULL;
    char *on_stack[mapped ? 1 : count + 3], **environment = mapped ? mapped : on_stack;
    for (size_t i = 0; i < count; i++)
        environment[i] = start->environment[i];
    environment[count] = handover->preload;
    environment[count + 1] = handover->segment;
    environment[count + 2] = NULL;
    // Until the new program has joined, only its pid tells the host that the recording goes on.
    if (!start->pid)
        follow(TT_SYSCALL(SYS_getpid));
    int result = call_next(start, environment);
    if (start->pid && result == 0)
        follow(*start->pid);
    if (mapped)
        TT_SYSCALL(SYS_munmap, mapped, size);
    return result;
}

static int start_program(const Start *start) {
    char buffer[PATH_SIZE];
    TtHandover handover;
    bool follows = start->path && tt_environment_hand_over(&handover, program_of(start, buffer),
                                                           start->environment, !start->pid);
    // Only getpid tells the child of a vfork from its parent.
    bool announced = !start->pid && TT_SECCOMP_ALLOWS(SYS_getpid, 0) && tt_thread_end_announce();
    int result =
        follows ? call_with_handover(start, &handover) : call_next(start, start->environment);
    if (announced)
        tt_thread_end_retract();
    return result;
}

long tt_exec_system_call(long number, const long arguments[6]) {
    bool is_at = number == SYS_execveat;
    return start_program(&(Start){
        .function = is_at ? TT_NEXT_EXECVEAT : TT_NEXT_EXECVE,
        .path = (const char *)arguments[is_at],
        .environment = (char *const *)arguments[2 + is_at],
        .descriptor = (int)arguments[0],
        .registers = arguments,
    });
}

static int execute(TtNext function, const char *path, char *const *argv, char *const *environment) {
    return start_program(
        &(Start){.function = function, .path = path, .argv = argv, .environment = environment});
}

static int execute_list(TtNext function, const char *path, const char *first, va_list rest,
                        bool has_environment) {
    va_list counting;
    va_copy(counting, rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(counting, char *))
        count++;
    va_end(counting);
    char *argv[count + 1];
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    return execute(function, path, argv, has_environment ? va_arg(rest, char **) : environ);
}

// If so, the execve with which the C library starts a shell for system() is intercepted.
static bool is_libc_patched(void) {
    return tt_modules_is_patched((uintptr_t)tt_next(TT_NEXT_SELF));
}

// Where the C library is not patched, its shell gets an environment without Ticktree's variables.
// So the command is made to start another shell with them. Returns NULL if it should stay as it is.
static char *wrap_command(const char *command) {
    TtHandover handover;
    if (!command || is_libc_patched() ||
        !tt_environment_hand_over(&handover, "/bin/sh", environ, false))
        return NULL;
    char *wrapped = tt_map(COMMAND_SIZE), *at = wrapped;
    if (!wrapped)
        return NULL;
    const char *end = wrapped + COMMAND_SIZE;
    const char *parts[][2] = {
        {"LD_PRELOAD='", tt_after(handover.preload, "LD_PRELOAD=")},
        {"' " TT_SEGMENT_VARIABLE "='", tt_after(handover.segment, TT_SEGMENT_VARIABLE "=")},
        {"' exec /bin/sh -c '", command},
        {"' sh", ""},
    };
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        at = tt_append(at, end, parts[i][0]);
        for (const char *text = parts[i][1]; *text; text++)
            at = tt_append(at, end, *text == '\'' ? "'\\''" : (char[]){*text, '\0'});
    }
    if (at < end - 1)
        return wrapped;
    TT_SYSCALL(SYS_munmap, wrapped, COMMAND_SIZE);
    return NULL;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
TT_EXPORT int execve(const char *path, char *const argv[], char *const environment[]) {
    return execute(TT_NEXT_EXECVE, path, argv, environment);
}

TT_EXPORT int execv(const char *path, char *const argv[]) {
    return execute(TT_NEXT_EXECVE, path, argv, environ);
}

TT_EXPORT int execvpe(const char *name, char *const argv[], char *const environment[]) {
    return execute(TT_NEXT_EXECVPE, name, argv, environment);
}

TT_EXPORT int execvp(const char *name, char *const argv[]) {
    return execute(TT_NEXT_EXECVPE, name, argv, environ);
}

#define LIST_FORM(name, function, has_environment)                                                 \
    TT_EXPORT int name(const char *path, const char *first, ...) {                                 \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = execute_list(function, path, first, rest, has_environment);                   \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

LIST_FORM(execl, TT_NEXT_EXECVE, false)
LIST_FORM(execle, TT_NEXT_EXECVE, true)
LIST_FORM(execlp, TT_NEXT_EXECVPE, false)

TT_EXPORT int fexecve(int descriptor, char *const argv[], char *const environment[]) {
    return start_program(
        &(Start){TT_NEXT_FEXECVE, "", argv, environment, .descriptor = descriptor});
}

TT_EXPORT int execveat(int folder, const char *path, char *const argv[], char *const environment[],
                       int flags) {
    return start_program(
        &(Start){TT_NEXT_EXECVEAT, path, argv, environment, .descriptor = folder, .flags = flags});
}

#define SPAWN_FORM(name, function)                                                                 \
    TT_EXPORT int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,    \
                       const posix_spawnattr_t *attributes, char *const argv[],                    \
                       char *const environment[]) {                                                \
        pid_t unwanted;                                                                            \
        return start_program(&(Start){function, path, argv, environment, 0, 0,                     \
                                      pid ? pid : &unwanted, actions, attributes, NULL});          \
    }

SPAWN_FORM(posix_spawn, TT_NEXT_POSIX_SPAWN)
SPAWN_FORM(posix_spawnp, TT_NEXT_POSIX_SPAWNP)

TT_EXPORT int system(const char *command) {
    char *wrapped = wrap_command(command);
    int status = TT_NEXT(system, SYSTEM)(wrapped ? wrapped : command);
    if (wrapped)
        TT_SYSCALL(SYS_munmap, wrapped, COMMAND_SIZE);
    return status;
}

TT_EXPORT FILE *popen(const char *command, const char *mode) {
    char *wrapped = wrap_command(command);
    FILE *stream = TT_NEXT(popen, POPEN)(wrapped ? wrapped : command, mode);
    if (wrapped)
        TT_SYSCALL(SYS_munmap, wrapped, COMMAND_SIZE);
    return stream;
}

TT_EXPORT int wordexp(const char *words, wordexp_t *result, int flags) {
    bool runs_commands = false;
    for (const char *at = words; *at && !(flags & WRDE_NOCMD); at++)
        runs_commands |= *at == '`' || (tt_after(at, "$(") && at[2] != '(');
    if (runs_commands && !is_libc_patched() && tt_runtime_is_recording())
        tt_rpc_ask_aside(
            &(TtRpcRequest){.kind = TT_REQUEST_OMISSION, .value = TT_OMISSION_WORDEXP});
    return TT_NEXT(wordexp, WORDEXP)(words, result, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
