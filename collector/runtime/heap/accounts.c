#include "collector/runtime/heap/accounts.h"

#include "collector/runtime/base/clock.h"

// A thread's curve is right to within this part of the peak, or this many bytes.
enum { CURVE_PARTS = 512, LEAST_TOLERANCE = 256 };

// Its lock is taken before any thread's, and is needed to hold those of two threads.
struct TtHeap {
    TtHeapLock lock;
    TtHeapThread *offering; // Those that may have room.
    TtHeapThread *threads;
    TtSharedHeap *shared;
    TtHeap *earlier; // Before the last reset. Its blocks are still booked to it when they go.
};

static TtHeap *present;
static TtHeapLock beginning;

void tt_heap_accounts_begin_process(void) {
    present = NULL;
    beginning = 0;
    tt_heap_paths_begin_process();
}

static TtHeap *find_heap(uint32_t epoch) {
    if (present && present->shared->epoch == epoch)
        return present;
    TtHeap *heap = tt_map_working(sizeof *heap);
    TtSharedHeap *shared = heap ? tt_chunk_take() : NULL;
    if (!shared)
        return NULL;
    shared->epoch = epoch;
    shared->began = tt_clock_wall();
    *heap = (TtHeap){.shared = shared, .earlier = present};
    tt_heap_paths_begin_process();
    TT_PUBLISH(tt_runtime.process->heap, shared);
    TT_PUBLISH(present, heap);
    return heap;
}

static TtHeapThread *add_thread(TtHeap *heap, const TtSharedThread *records) {
    TtArena arena = {0};
    TtSharedHeapThread *shared = tt_arena_take(&arena, sizeof *shared);
    TtHeapThread *thread = shared ? tt_map_working(sizeof *thread) : NULL;
    if (!thread)
        return NULL;
    thread->heap = heap;
    thread->shared = heap->shared;
    thread->epoch = (uint32_t)heap->shared->epoch;
    thread->paths.shared = shared;
    thread->paths.owner = thread;
    thread->paths.arena = arena;
    thread->older = heap->threads;
    shared->thread = records;
    shared->shift = TT_HEAP_FIRST_SHIFT;
    shared->older = heap->shared->threads;
    TT_PUBLISH(heap->threads, thread);
    TT_PUBLISH(heap->shared->threads, shared);
    return thread;
}

TtHeapThread *tt_heap_thread_new(const TtSharedThread *records) {
    uint64_t mask = tt_block_signals();
    tt_heap_lock(&beginning);
    TtHeap *heap = find_heap(TT_READ(tt_runtime.header->epoch));
    TtHeapThread *thread = heap ? add_thread(heap, records) : NULL;
    tt_heap_unlock(&beginning);
    tt_restore_signals(mask);
    return thread;
}

// When the points run out, each two become one.
static __attribute__((noinline)) void draw(TtHeapThread *thread) {
    TtSharedHeapThread *shared = thread->paths.shared;
    int64_t passed = tt_clock_wall() - thread->shared->began;
    uint64_t time = passed > 0 ? passed : 0, *curve = shared->curve;
    for (; time >> shared->shift >= TT_HEAP_CURVE_POINTS; shared->shift++)
        for (size_t i = 0; i < TT_HEAP_CURVE_POINTS; i++)
            curve[i] = i >= TT_HEAP_CURVE_POINTS / 2 ? 0
                       : curve[2 * i + 1]            ? curve[2 * i + 1]
                                                     : curve[2 * i];
    curve[time >> shared->shift] = thread->live + 1;
    thread->drawn = thread->live;
    thread->tolerance = LEAST_TOLERANCE + TT_READ(thread->shared->peak) / CURVE_PARTS;
}

// Both amounts wrap around to fall.
TT_INLINE void change(TtHeapThread *owner, TtHeapAccount *account, uint64_t blocks,
                      uint64_t bytes) {
    uint64_t peak_number = TT_READ(owner->shared->peak_number);
    if (account->peak_number != peak_number) {
        account->peak = account->live;
        TT_PUBLISH(account->peak_number, peak_number);
    }
    account->live.blocks += blocks;
    account->live.bytes += bytes;
    owner->live += bytes;
    owner->room -= bytes;
    if (TT_UNLIKELY(owner->live - owner->drawn + owner->tolerance > 2 * owner->tolerance))
        draw(owner);
}

TT_INLINE void allocate(TtHeapThread *thread, TtHeapAccount *account, uint64_t size) {
    if (size < account->smallest)
        account->smallest = size;
    if (size > account->largest)
        account->largest = size;
    account->allocated.blocks++;
    account->allocated.bytes += size;
    TT_ORDER();
    change(thread, account, 1, size);
}

// Takes the heap's lock as well as the thread's, and puts the thread on the list.
static void lock_and_offer(TtHeapThread *thread) {
    TtHeap *heap = thread->heap;
    tt_heap_unlock(&thread->lock);
    tt_heap_lock(&heap->lock);
    tt_heap_lock(&thread->lock);
    if (!thread->has_offered) {
        thread->next_offering = heap->offering;
        heap->offering = thread;
        thread->has_offered = true;
    }
}

// A thread that gives all its room leaves the list, and cannot get any without the heap's lock.
static void gather_room(TtHeapThread *thread, uint64_t size) {
    for (TtHeapThread **link = &thread->heap->offering; *link && thread->room < size;) {
        TtHeapThread *other = *link;
        if (other == thread) {
            link = &other->next_offering;
            continue;
        }
        tt_heap_lock(&other->lock);
        uint64_t wanted = size - thread->room, taken = other->room;
        if (wanted < taken) {
            taken = wanted + (taken - wanted) / 2;
        } else {
            *link = other->next_offering;
            other->has_offered = false;
        }
        other->room -= taken;
        thread->room += taken;
        tt_heap_unlock(&other->lock);
    }
}

static __attribute__((noinline)) void allocate_beyond_room(TtHeapThread *thread,
                                                           TtHeapAccount *account, uint64_t size) {
    TtSharedHeap *shared = thread->shared;
    lock_and_offer(thread);
    gather_room(thread, size);
    uint64_t growth = thread->room < size ? size - thread->room : 0;
    thread->room += growth;
    allocate(thread, account, size);
    if (growth) {
        shared->peak += growth;
        shared->peak_time = tt_clock_wall();
        TT_PUBLISH(shared->peak_number, shared->peak_number + 1);
    }
    tt_heap_unlock(&thread->heap->lock);
}

void tt_heap_book_allocation(TtHeapThread *thread, TtHeapAccount *account, uint64_t size) {
    tt_heap_lock(&thread->lock);
    if (thread->room >= size)
        allocate(thread, account, size);
    else
        allocate_beyond_room(thread, account, size);
    tt_heap_unlock(&thread->lock);
}

void tt_heap_book_free(TtHeapAccount *account, uint64_t size, bool is_temporary) {
    TtHeapThread *owner = account->owner;
    tt_heap_lock(&owner->lock);
    if (TT_UNLIKELY(!owner->has_offered)) {
        lock_and_offer(owner);
        tt_heap_unlock(&owner->heap->lock);
    }
    account->temporary += is_temporary;
    change(owner, account, -1, -size);
    tt_heap_unlock(&owner->lock);
}

void tt_heap_book_loss(void) {
    TtHeap *heap = __atomic_load_n(&present, __ATOMIC_ACQUIRE);
    if (heap)
        __atomic_add_fetch(&heap->shared->lost, 1, __ATOMIC_RELAXED);
}

void tt_heap_book_mapping(TtHeapThread *thread, TtPlace place, uint64_t size) {
    TtHeapMapper *mappers = thread->shared->mappers;
    for (TtHeapMapper *mapper = mappers; mapper < mappers + TT_HEAP_MAPPERS; mapper++) {
        __sync_bool_compare_and_swap(&mapper->place, 0, place);
        if (TT_READ(mapper->place) == place) {
            __atomic_add_fetch(&mapper->bytes, size, __ATOMIC_RELAXED);
            return;
        }
    }
}

void tt_heap_accounts_unlock(void) {
    tt_heap_unlock_if_held(&beginning);
    for (TtHeap *heap = __atomic_load_n(&present, __ATOMIC_ACQUIRE); heap; heap = heap->earlier) {
        for (TtHeapThread *thread = __atomic_load_n(&heap->threads, __ATOMIC_ACQUIRE); thread;
             thread = thread->older)
            tt_heap_unlock_if_held(&thread->lock);
        tt_heap_unlock_if_held(&heap->lock);
    }
}
