// Gives a patched -pg program's gmon.out the call counts that mcount would have put there.
//
// The patches remove the calls of mcount, which would add to every function's time. The C library
// still writes the file, and the runtime appends its own counts, which gprof sums.
#include "collector/runtime/base/interpose.h"
#include "collector/runtime/base/modules.h"
#include "collector/runtime/base/text.h"
#include "collector/runtime/counters/call-counters.h"
#include "collector/runtime/timing/rpc-cache.h"
#include "collector/runtime/timing/threads.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <sys/gmon.h>
#include <sys/gmon_out.h>

enum { BATCH = 64 };

// Its addresses are those of the program's file.
typedef struct __attribute__((packed)) {
    uint8_t tag;
    uint64_t from, to;
    uint32_t calls;
} Record;

_Static_assert(sizeof(Record) == 1 + sizeof(struct gmon_cg_arc_record), "gmon.out's arc");

typedef struct {
    long file;
    bool any;
    size_t count;
    Record records[BATCH];
} Writer;

static uintptr_t text_start, text_end; // What the C library is profiling; 0 while it is not.

static bool is_profiled(TtPlace place) {
    return place - tt_modules_place(text_start) < text_end - text_start;
}

static void flush(Writer *writer) {
    TT_SYSCALL(SYS_write, writer->file, writer->records, writer->count * sizeof(Record));
    writer->count = 0;
}

static void put_calls(Writer *writer, TtPlace caller, TtPlace function, uint64_t left) {
    writer->any |= is_profiled(function);
    while (left > 0 && writer->file >= 0 && is_profiled(function) && is_profiled(caller)) {
        uint32_t calls = left < INT32_MAX ? (uint32_t)left : INT32_MAX;
        writer->records[writer->count++] =
            (Record){GMON_TAG_CG_ARC, tt_place_address(caller), tt_place_address(function), calls};
        left -= calls;
        if (writer->count == BATCH)
            flush(writer);
    }
}

static void put_counter(TtCallCounter *counter, int64_t calls, void *writer) {
    if (!(counter->flags & TT_COUNTER_IGNORED))
        put_calls(writer, counter->flags & TT_COUNTER_TAIL ? counter->caller : counter->site - 1,
                  counter->function, (uint64_t)calls);
}

// Writes the calls that mcount would have counted to `file`, unless that is negative. Returns
// whether there are any. Where every call is timed the arcs have them, and there are no counters.
static bool put_all(long file) {
    Writer writer;
    writer.file = file;
    writer.count = writer.any = 0;
    tt_counters_visit(put_counter, &writer);
    for (const TtRuntimeThread *thread = TT_READ(tt_runtime.threads);
         thread && tt_runtime.header->time_every_call; thread = thread->older)
        for (const TtArc *arc = __atomic_load_n(&thread->shared->arcs, __ATOMIC_ACQUIRE); arc;
             arc = arc->older)
            if (arc->flags & TT_ARC_PATCHED)
                put_calls(&writer, arc->flags & TT_ARC_TAIL ? arc->from->function : arc->site - 1,
                          arc->function, TT_READ(arc->calls));
    if (file >= 0)
        flush(&writer);
    return writer.any;
}

// The file that the C library has just written.
static long open_output(void) {
    const int flags = O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC;
    const char *prefix = secure_getenv("GMON_OUT_PREFIX");
    long file = -1;
    if (prefix) {
        char path[PATH_MAX], *end = path + sizeof path - 1;
        tt_append_number(tt_append(tt_append(path, end, prefix), end, "."), end,
                         TT_SYSCALL(SYS_getpid));
        file = TT_SYSCALL(SYS_openat, AT_FDCWD, path, flags);
    }
    return file >= 0 ? file : TT_SYSCALL(SYS_openat, AT_FDCWD, "gmon.out", flags);
}

static void append_arcs(void) {
    long file = open_output();
    if (file < 0)
        return;
    put_all(file);
    TT_SYSCALL(SYS_close, file);
}

// NOLINTBEGIN: the names and declarations are the C library's.
void moncontrol(int mode);

TT_EXPORT void __monstartup(unsigned long start, unsigned long end) {
    text_start = start;
    text_end = end;
    TT_NEXT(__monstartup, MONSTARTUP)(start, end);
}

// Calls are not counted during a pause, and a file that lacks some must not replace a whole one.
TT_EXPORT void _mcleanup(void) {
    bool counted = tt_runtime_is_recording() && put_all(-1);
    if (counted && TT_READ(tt_runtime.header->pause)) {
        moncontrol(0);
        tt_rpc_ask_aside(&(TtRpcRequest){.kind = TT_REQUEST_OMISSION, .value = TT_OMISSION_GMON});
        return;
    }
    int64_t start = tt_thread_begin_aside();
    TT_NEXT(_mcleanup, MCLEANUP)();
    if (counted)
        append_arcs();
    text_start = text_end = 0;
    tt_thread_end_aside(start);
}
// NOLINTEND
