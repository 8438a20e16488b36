// Gives a patched -pg program's gmon.out the call counts that mcount would have put there.
//
// The patches remove the calls of mcount, which would add to every function's time. The C library
// still writes the file, and the runtime appends its own counts, which gprof sums.
#include "collector/runtime/base/interpose.h"
#include "collector/runtime/base/modules.h"
#include "collector/runtime/base/text.h"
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
    size_t count;
    Record records[BATCH];
} Writer;

static uintptr_t text_start, text_end; // What the C library is profiling; 0 while it is not.

static bool is_profiled(TtPlace place) {
    return place - tt_modules_place(text_start) < text_end - text_start;
}

// A tail call has no return address of its own.
static TtPlace caller_of(const TtArc *arc) {
    return arc->flags & TT_ARC_TAIL ? arc->from->function : arc->site - 1;
}

// Calls `visit`, if there is one, for each arc that took mcount's place. Returns whether any did.
static bool visit_arcs(void (*visit)(Writer *, const TtArc *), Writer *writer) {
    bool any = false;
    for (const TtThread *thread = TT_READ(tt_runtime.threads); thread; thread = thread->older) {
        for (const TtArc *arc = __atomic_load_n(&thread->shared->arcs, __ATOMIC_ACQUIRE); arc;
             arc = arc->older) {
            if (!(arc->flags & TT_ARC_PATCHED) || !is_profiled(arc->function))
                continue;
            any = true;
            if (visit && is_profiled(caller_of(arc)))
                visit(writer, arc);
        }
    }
    return any;
}

static void flush(Writer *writer) {
    TT_SYSCALL(SYS_write, writer->file, writer->records, writer->count * sizeof(Record));
    writer->count = 0;
}

static void put_arc(Writer *writer, const TtArc *arc) {
    for (uint64_t left = TT_READ(arc->calls); left > 0;) {
        uint32_t calls = left < INT32_MAX ? (uint32_t)left : INT32_MAX;
        writer->records[writer->count++] =
            (Record){GMON_TAG_CG_ARC, tt_place_address(caller_of(arc)),
                     tt_place_address(arc->function), calls};
        left -= calls;
        if (writer->count == BATCH)
            flush(writer);
    }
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
    Writer writer;
    writer.count = 0;
    writer.file = open_output();
    if (writer.file < 0)
        return;
    visit_arcs(put_arc, &writer);
    flush(&writer);
    TT_SYSCALL(SYS_close, writer.file);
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
    bool counted = tt_runtime_is_recording() && visit_arcs(NULL, NULL);
    if (counted && TT_READ(tt_runtime.header->pause)) {
        moncontrol(0);
        tt_rpc_ask_aside(&(TtQuestion){.kind = TT_REQUEST_OMISSION, .value = TT_OMISSION_GMON});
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
