// Allocators call each other, as jemalloc's operator new may call its malloc. Only the outermost
// call is recorded. A free needs no such care: the second time, its block is no longer known.
#include "collector/runtime/heap/hooks.h"

#include "collector/runtime/base/modules.h"
#include "collector/runtime/heap/accounts.h"
#include "collector/runtime/heap/live-blocks.h"
#include "collector/runtime/patch/patch.h"
#include "collector/runtime/patch/return-stubs.h"
#include "collector/runtime/timing/pacing.h"
#include "collector/runtime/timing/timers.h"

#include <sys/mman.h>

enum {
    // Once times come from samples, the cost of one call in this many is measured.
    MEASURED_EVERY = 127,
    // A longer one was held up, and says nothing of the others.
    LONGEST_USUAL_COST = 2000 * TT_TIME_PER_NS,
    MOST_HANDLERS = 64, // Within each other; more mean that a damaged stack leads in a circle.
};

// What tt_heap_enter() leaves in the call's notes.
enum { SIZE, BLOCK, OLD_ACCOUNT, OLD_SIZE, OUTER_CALL, SERIAL, KIND };

_Static_assert(sizeof(TtHeapCall) == 20 * sizeof(uintptr_t), "hook.S has the same");

static bool is_used;

void tt_heap_forget(void) {
    if (!is_used)
        return;
    tt_live_blocks_clear();
    tt_heap_accounts_begin_process();
    tt_local.heap_busy = 0;
    tt_local.heap = NULL;
}

TT_INLINE TtCursor caller_of(const TtHeapCall *call) {
    return (TtCursor){call->return_address, (uintptr_t)(call + 1), call->rbp,
                      .pc_at = &call->return_address};
}

TT_INLINE const TtAllocatorRecord *record_of(const TtHeapCall *call) {
    return (const TtAllocatorRecord *)call->original - 1;
}

// NULL unless it has one that is up to date.
TT_INLINE TtHeapThread *known_thread(void) {
    TtHeapThread *thread = tt_local.heap;
    return thread && thread->epoch == TT_READ(tt_runtime.header->epoch) ? thread : NULL;
}

static __attribute__((noinline)) TtHeapThread *new_thread(void) {
    tt_thread_touch();
    TtRuntimeThread *records = tt_local.thread;
    if (!tt_thread_has_records(records))
        return NULL;
    // It may have taken over those of a thread that has ended.
    tt_local.heap = records->heap;
    if (!known_thread())
        tt_local.heap = records->heap = tt_heap_thread_new(records->shared);
    return tt_local.heap;
}

// An allocator that ends in a timed jump to another has a stub for its return address.
static bool is_in_hook(uintptr_t pc) {
    while (tt_is_return_stub(pc))
        pc = tt_original_return(pc);
    return pc >= (uintptr_t)tt_heap_hook && pc < (uintptr_t)tt_heap_hook_end;
}

typedef enum { LEFT, WITHIN, IN_HANDLER } Nesting;

// Where `call` stands to an earlier one that has not returned. An exception or a longjmp may have
// left that, which only the stack can tell.
static Nesting find_nesting(const TtHeapCall *call, uintptr_t earlier, TtUnwinder *unwinder) {
    TtCursor cursor = caller_of(call);
    Nesting nesting = WITHIN;
    for (int signals = 0;;) {
        TtCodeSite site;
        if (unwinder)
            site = *tt_unwinder_site(unwinder, &cursor);
        else
            tt_unwinder_describe(NULL, &cursor, &site);
        if (cursor.sp == earlier && is_in_hook(cursor.pc))
            return nesting;
        if (site.rule.kind == TT_FRAME_SIGNAL) {
            nesting = IN_HANDLER;
            signals++;
        }
        if (site.rule.kind == TT_FRAME_OUTERMOST)
            return LEFT;
        if (signals > MOST_HANDLERS || !tt_unwinder_step(unwinder, &cursor, site.rule))
            return cursor.sp <= earlier ? nesting : LEFT;
    }
}

// Whether a signal handler has interrupted the thread while it holds the heap's locks.
static __attribute__((noinline)) bool is_busy(const TtHeapCall *call) {
    if (find_nesting(call, tt_local.heap_busy, NULL) != LEFT) {
        tt_heap_book_loss();
        return true;
    }
    tt_live_blocks_unlock();
    tt_heap_accounts_unlock();
    TtHeapThread *thread = known_thread();
    if (thread) {
        thread->paths.depth = 0;
        tt_unwinder_forget_addresses(&thread->paths.unwinder);
    }
    tt_local.heap_busy = 0;
    return false;
}

typedef void Work(TtHeapCall *call, TtHeapThread *thread);

// The clock is read twice at first, which tells the cost of reading it.
static __attribute__((noinline)) void work_measured(Work *work, TtHeapCall *call,
                                                    TtHeapThread *thread) {
    int64_t before = tt_clock_wall(), start = tt_clock_wall(), reading = start - before;
    work(call, thread);
    int64_t cost = tt_clock_wall() - start - reading;
    TtRuntimeThread *records = tt_local.thread;
    if (thread && cost < LONGEST_USUAL_COST)
        thread->usual_cost += ((cost > 0 ? cost : 0) - thread->usual_cost) / 8;
    if (thread && tt_pacing_has_gaps())
        thread->unmeasured = MEASURED_EVERY - 1;
    if (TT_READ(records->is_free) &&
        (records = tt_thread_acquire((uintptr_t)__builtin_dwarf_cfa(), 0))) {
        tt_timing_exclude(records, cost + 3 * reading);
        tt_thread_release(records);
    }
}

// The sampler leaves out whatever runs in the runtime, but the timers have to be told. While they
// give only durations, they are told the usual cost, since reading the clock costs as much again.
TT_INLINE void work_aside(Work *work, TtHeapCall *call) {
    tt_local.heap_busy = (uintptr_t)call;
    TT_ORDER();
    TtHeapThread *thread = known_thread();
    if (TT_LIKELY(thread && thread->unmeasured)) {
        thread->unmeasured--;
        if (tt_local.thread->is_free)
            tt_local.shared->skew += thread->usual_cost;
        work(call, thread);
    } else {
        work_measured(work, call, thread);
    }
    TT_ORDER();
    tt_local.heap_busy = 0;
}

TT_INLINE void book_free(TtHeapThread *thread, uintptr_t address, TtLiveBlock block) {
    if (block.account)
        tt_heap_book_free(block.account, block.size,
                          block.account->owner == thread && thread->last_block == address);
}

static inline void record_free(TtHeapCall *call, TtHeapThread *thread) {
    book_free(thread, call->rdi, tt_live_blocks_take(call->rdi));
}

// Once the allocator has moved a block, another thread may be given its address.
static void take_old_block(TtHeapCall *call, TtHeapThread *thread) {
    TtLiveBlock block = tt_live_blocks_take(call->rdi);
    call->notes[OLD_ACCOUNT] = (uintptr_t)block.account;
    call->notes[OLD_SIZE] = block.size;
}

TT_INLINE void put_block(uintptr_t address, TtLiveBlock block) {
    TtLiveBlock before = tt_live_blocks_put(address, block);
    if (TT_LIKELY(!before.account))
        return;
    if (before.size == UINT64_MAX)
        tt_heap_book_loss();
    tt_heap_book_free(before.account, before.size == UINT64_MAX ? block.size : before.size, false);
}

TT_INLINE void record_allocation(TtHeapCall *call, TtHeapThread *thread, uintptr_t address) {
    if (TT_UNLIKELY(tt_is_paused(TT_READ(tt_runtime.header->pause)))) {
        if (thread)
            thread->last_block = 0;
        return;
    }
    TtCursor caller = caller_of(call);
    TtLiveBlock block = {.size = call->notes[SIZE]};
    if (TT_LIKELY(thread) || (thread = new_thread()))
        block.account =
            tt_heap_paths_account(&thread->paths, &caller, record_of(call)->function, block.size);
    if (TT_UNLIKELY(!block.account)) {
        tt_heap_book_loss();
        return;
    }
    thread->last_block = address;
    tt_heap_book_allocation(thread, block.account, block.size);
    put_block(address, block);
}

// A failure leaves the old block as it was, but a size of 0 frees it.
static __attribute__((noinline)) void record_reallocation(TtHeapCall *call, TtHeapThread *thread) {
    uintptr_t address = call->rax, old_address = call->notes[BLOCK];
    TtLiveBlock old = {(TtHeapAccount *)call->notes[OLD_ACCOUNT], call->notes[OLD_SIZE]};
    if (call->notes[KIND] == TT_ALLOCATOR_XALLOCX)
        address = call->rax >= call->notes[SIZE] ? old_address : 0;
    if (address || !call->notes[SIZE])
        book_free(thread, old_address, old);
    else if (old.account)
        put_block(old_address, old);
    if (address)
        record_allocation(call, thread, address);
}

static __attribute__((noinline)) void record_mapping(TtHeapCall *call, TtHeapThread *thread) {
    if (call->rax != (uintptr_t)MAP_FAILED && (thread || (thread = new_thread())))
        tt_heap_book_mapping(thread, tt_modules_place(tt_original_return(call->return_address) - 1),
                             call->notes[SIZE]);
}

static inline void record_result(TtHeapCall *call, TtHeapThread *thread) {
    TtAllocatorKind kind = call->notes[KIND];
    uintptr_t address = call->rax;
    if (kind == TT_ALLOCATOR_POSIX_MEMALIGN)
        address = (int)call->rax == 0 ? *(const uintptr_t *)call->notes[BLOCK] : 0;
    if (kind >= TT_ALLOCATOR_MMAP)
        record_mapping(call, thread);
    else if (kind >= TT_ALLOCATOR_REALLOC)
        record_reallocation(call, thread);
    else if (address)
        record_allocation(call, thread, address);
}

static uint64_t product(uint64_t count, uint64_t size) {
    return __builtin_mul_overflow(count, size, &size) ? UINT64_MAX : size;
}

TT_INLINE uint64_t size_asked(const TtHeapCall *call, TtAllocatorKind kind) {
    const int of_heaps = MAP_PRIVATE | MAP_ANONYMOUS;
    switch (kind) {
    case TT_ALLOCATOR_MALLOC:
        return call->rdi;
    case TT_ALLOCATOR_CALLOC:
        return product(call->rdi, call->rsi);
    case TT_ALLOCATOR_POSIX_MEMALIGN:
        return call->rdx;
    case TT_ALLOCATOR_REALLOCARRAY:
        return product(call->rsi, call->rdx);
    case TT_ALLOCATOR_MMAP:
        return (call->rcx & (of_heaps | MAP_STACK | MAP_FIXED)) == (uintptr_t)of_heaps &&
                       !(call->rdx & PROT_EXEC)
                   ? call->rsi
                   : 0;
    case TT_ALLOCATOR_SBRK:
        return (intptr_t)call->rdi > 0 ? call->rdi : 0;
    default:
        return call->rsi;
    }
}

static __attribute__((noinline)) bool is_nested(const TtHeapCall *call) {
    tt_local.heap_busy = (uintptr_t)call;
    TT_ORDER();
    TtHeapThread *thread = known_thread();
    Nesting nesting =
        find_nesting(call, tt_local.heap_call, thread ? &thread->paths.unwinder : NULL);
    if (nesting == LEFT)
        tt_local.heap_call = 0;
    TT_ORDER();
    tt_local.heap_busy = 0;
    return nesting == WITHIN;
}

static __attribute__((noinline)) bool enter_free(TtHeapCall *call) {
    work_aside(record_free, call);
    return false;
}

TT_INLINE bool begin_call(TtHeapCall *call, TtAllocatorKind kind, uint64_t size) {
    call->notes[KIND] = kind;
    call->notes[SIZE] = size;
    call->notes[SERIAL] = tt_runtime.serial;
    call->notes[OUTER_CALL] = tt_local.heap_call;
    tt_local.heap_call = (uintptr_t)call;
    return true;
}

static __attribute__((noinline)) bool enter_any(TtHeapCall *call, TtAllocatorKind kind) {
    if (TT_UNLIKELY(tt_local.muted || !tt_runtime_is_recording() ||
                    (tt_local.heap_busy && is_busy(call))))
        return false;
    if (TT_UNLIKELY(!is_used))
        is_used = true;
    if (kind == TT_ALLOCATOR_FREE)
        return enter_free(call);
    uint64_t size = size_asked(call, kind);
    if ((kind >= TT_ALLOCATOR_MMAP && !size) || (tt_local.heap_call && is_nested(call)))
        return false;
    call->notes[BLOCK] = call->rdi;
    call->notes[OLD_ACCOUNT] = 0;
    if (kind >= TT_ALLOCATOR_REALLOC && kind <= TT_ALLOCATOR_XALLOCX && call->rdi)
        work_aside(take_old_block, call);
    return begin_call(call, kind, size);
}

// The usual calls come first, and need no frame. A thread that is muted has no heap.
bool tt_heap_enter(TtHeapCall *call) {
    TtAllocatorKind kind = record_of(call)->kind;
    bool is_usual =
        TT_READ(tt_gate.open) && tt_local.heap && !(tt_local.heap_busy | tt_local.heap_call);
    if (kind == TT_ALLOCATOR_FREE)
        return call->rdi && (TT_LIKELY(is_usual) ? enter_free(call) : enter_any(call, kind));
    if (TT_LIKELY(is_usual && kind == TT_ALLOCATOR_MALLOC))
        return begin_call(call, kind, call->rdi);
    return enter_any(call, kind);
}

// Meanwhile Ticktree may have detached, or a signal handler may have forked.
void tt_heap_leave(TtHeapCall *call) {
    tt_local.heap_call = call->notes[OUTER_CALL];
    if (TT_LIKELY(TT_READ(tt_gate.open) && call->notes[SERIAL] == tt_runtime.serial))
        work_aside(record_result, call);
}
