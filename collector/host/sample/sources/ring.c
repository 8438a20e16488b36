#include "collector/host/sample/sources/ring.h"

#include "collector/host/sample/sources/stack-copy.h"
#include "collector/host/unwind/registers.h"

#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

// The layouts that the attributes below bring about; see perf_event_open(2).
typedef struct {
    guint32 pid, tid;
} Ids;

typedef struct {
    guint64 ip;
    Ids ids;
    guint64 time;
} SampleRecord;

typedef struct {
    Ids ids;
    guint64 time;
} Trailer;

typedef struct {
    Ids ids;
    guint64 start, length, offset;
    guint32 major, minor;
    guint64 inode, generation;
    guint32 protection, flags;
} MapRecord;

typedef struct {
    guint32 pid, parent_pid, tid, parent_tid;
} TaskRecord;

void tt_ring_describe(struct perf_event_attr *attributes, guint32 stack_size, gboolean changes) {
    attributes->sample_type =
        PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
    attributes->exclude_callchain_user = 1;
    attributes->exclude_callchain_kernel = attributes->exclude_kernel;
    if (TT_PERF_REGISTERS != 0) {
        attributes->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attributes->sample_regs_user = TT_PERF_REGISTERS;
        attributes->sample_stack_user = stack_size;
    }
    attributes->sample_id_all = 1;
    attributes->mmap = attributes->mmap2 = changes;
    attributes->comm = attributes->comm_exec = changes;
    attributes->task = attributes->context_switch = changes;
    attributes->use_clockid = 1;
    attributes->clockid = CLOCK_MONOTONIC;
}

gboolean tt_ring_map(TtRing *ring, int descriptor, gsize size) {
    void *memory =
        mmap(NULL, size + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED)
        return FALSE;
    *ring = (TtRing){memory, size, descriptor};
    return TRUE;
}

void tt_ring_unmap(TtRing *ring) {
    if (ring->control)
        munmap(g_steal_pointer(&ring->control), ring->size + getpagesize());
}

// Copies from the oldest record, which may wrap around the end. Returns the offset that follows.
static gsize copy_out(const TtRing *ring, gsize offset, void *to, gsize size) {
    const guint8 *data = (const guint8 *)ring->control + ring->control->data_offset;
    gsize start = (ring->control->data_tail + offset) & (ring->size - 1);
    gsize first = MIN(size, ring->size - start);
    memcpy(to, data + start, first);
    memcpy((guint8 *)to + first, data, size - first);
    return offset + size;
}

#define READ(ring, offset, value) copy_out(ring, offset, &(value), sizeof(value))

gint64 tt_ring_next_time(const TtRing *ring) {
    if (!ring->control ||
        __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) == ring->control->data_tail)
        return G_MAXINT64;
    struct perf_event_header header;
    gsize body = READ(ring, 0, header);
    gint64 time;
    READ(ring,
         header.type == PERF_RECORD_SAMPLE
             ? body + offsetof(SampleRecord, time)
             : header.size - sizeof(Trailer) + offsetof(Trailer, time),
         time);
    return time;
}

// The record has room for the whole of the stack that was asked for; how much is filled follows.
static void read_user_state(const TtRing *ring, gsize at, TtRingRecord *record) {
    guint64 abi, values[64], room, used;
    at = READ(ring, at, abi);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    at = copy_out(ring, at, values, __builtin_popcountll(TT_PERF_REGISTERS) * sizeof *values);
    tt_registers_load(&record->event.state, values, abi == PERF_SAMPLE_REGS_ABI_32);
    record->stack_at = READ(ring, at, room);
    if (!room)
        return;
    READ(ring, record->stack_at + room, used);
    record->stack_size = MIN(used, room);
}

static void read_sample(const TtRing *ring, const struct perf_event_header *header,
                        TtRingRecord *record) {
    SampleRecord sample;
    gsize at = READ(ring, sizeof *header, sample);
    TtSourceEvent *event = &record->event;
    *event =
        (TtSourceEvent){.kind = TT_SOURCE_SAMPLE, .pid = sample.ids.pid, .tid = sample.ids.tid};
    event->state.in_kernel =
        (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
    event->state.pc = event->state.in_kernel ? 0 : sample.ip;
    guint64 depth;
    record->chain_at = READ(ring, at, depth);
    event->state.kernel_depth = (guint)depth;
    at = record->chain_at + depth * sizeof(guint64);
    if (TT_PERF_REGISTERS != 0)
        read_user_state(ring, at, record);
}

void tt_ring_copy_stack(const TtRing *ring, TtRingRecord *record, const TtStackTop *top) {
    TtThreadState *state = &record->event.state;
    state->kernel_stack = g_new(guint64, state->kernel_depth);
    if (state->kernel_stack)
        copy_out(ring, record->chain_at, state->kernel_stack,
                 state->kernel_depth * sizeof(guint64));
    if (!state->architecture)
        return;
    state->stack_size = MIN(record->stack_size, tt_stack_copy_size(top, tt_thread_state_sp(state)));
    state->stack = g_malloc(state->stack_size + 1);
    copy_out(ring, record->stack_at, state->stack, state->stack_size);
}

static char *read_text(const TtRing *ring, const struct perf_event_header *header, gsize at) {
    char *text = g_malloc0(header->size - at + 1);
    copy_out(ring, at, text, header->size - at);
    return text;
}

static void read_map(const TtRing *ring, const struct perf_event_header *header,
                     TtSourceEvent *event) {
    MapRecord record;
    g_autofree char *path = read_text(ring, header, READ(ring, sizeof *header, record));
    *event = (TtSourceEvent){.kind = TT_SOURCE_MAP, .pid = record.ids.pid, .tid = record.ids.tid};
    event->mappings = tt_mappings_new();
    tt_mappings_add(event->mappings,
                    &(TtMapping){record.start, record.start + record.length, record.offset,
                                 record.inode, TRUE, g_str_equal(path, "//anon") ? "" : path});
}

static void read_name(const TtRing *ring, const struct perf_event_header *header,
                      TtSourceEvent *event) {
    Ids ids;
    char *name = read_text(ring, header, READ(ring, sizeof *header, ids));
    TtSourceEventKind kind =
        header->misc & PERF_RECORD_MISC_COMM_EXEC ? TT_SOURCE_EXEC : TT_SOURCE_RENAME;
    *event = (TtSourceEvent){.kind = kind, .pid = ids.pid, .tid = ids.tid, .text = name};
}

static void read_task(const TtRing *ring, const struct perf_event_header *header,
                      TtSourceEvent *event) {
    TaskRecord record;
    READ(ring, sizeof *header, record);
    *event = (TtSourceEvent){header->type == PERF_RECORD_FORK ? TT_SOURCE_START : TT_SOURCE_EXIT,
                             .pid = record.pid, .tid = record.tid, .parent_pid = record.parent_pid,
                             .parent_tid = record.parent_tid};
}

static void read_switch(const TtRing *ring, const struct perf_event_header *header,
                        TtRingRecord *record) {
    Ids ids;
    READ(ring, sizeof *header, ids);
    record->event.tid = (GPid)ids.tid;
    record->event.pid = (GPid)ids.pid;
    record->is_switch = TRUE;
    record->activity = !(header->misc & PERF_RECORD_MISC_SWITCH_OUT)        ? TT_THREAD_RUNNING
                       : header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? TT_THREAD_READY
                                                                            : TT_THREAD_BLOCKED;
}

gboolean tt_ring_read(const TtRing *ring, TtRingRecord *record) {
    struct perf_event_header header;
    gsize body = READ(ring, 0, header);
    TtSourceEvent *event = &record->event;
    record->is_switch = FALSE;
    record->stack_at = record->stack_size = 0;
    switch (header.type) {
    case PERF_RECORD_SWITCH:
        read_switch(ring, &header, record);
        break;
    case PERF_RECORD_SAMPLE:
        read_sample(ring, &header, record);
        break;
    case PERF_RECORD_MMAP2:
        read_map(ring, &header, event);
        break;
    case PERF_RECORD_COMM:
        read_name(ring, &header, event);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        read_task(ring, &header, event);
        break;
    case PERF_RECORD_LOST:
        *event = (TtSourceEvent){.kind = TT_SOURCE_LOST};
        READ(ring, body + sizeof(guint64), event->amount);
        break;
    default:
        return FALSE;
    }
    event->time = tt_ring_next_time(ring);
    return TRUE;
}

void tt_ring_skip(TtRing *ring) {
    struct perf_event_header header;
    READ(ring, 0, header);
    __atomic_store_n(&ring->control->data_tail, ring->control->data_tail + header.size,
                     __ATOMIC_RELEASE);
}
