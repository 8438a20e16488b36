#include "collector/runtime/counters/blocks.h"

#include "collector/runtime/counters/counter-word.h"

#ifdef __x86_64__
#include <asm/prctl.h>
#endif

enum { SLOTS_PER_CHUNK = TT_CHUNK_SIZE / sizeof(uint64_t), REMEMBERED_PLANS = 1024 };

bool tt_blocks_in_use;

typedef struct {
    uint64_t slots;
    uint64_t block[];
} Spare;

static Spare *spare;
static uint32_t slot_count;
static struct {
    long plan;
    uint32_t first;
} plans[REMEMBERED_PLANS];
static uint32_t plan_count;

uint32_t tt_blocks_slot_count(void) {
    return TT_READ(slot_count);
}

uint32_t tt_blocks_reserve(long plan, uint32_t wanted, uint32_t count) {
    for (uint32_t i = 0; i < plan_count; i++)
        if (plans[i].plan == plan)
            return plans[i].first;
    uint32_t first = wanted > slot_count ? wanted : slot_count;
    if (plan_count < REMEMBERED_PLANS) {
        plans[plan_count].plan = plan;
        plans[plan_count++].first = first;
    }
    TT_PUBLISH(slot_count, first + count);
    return first;
}

void tt_blocks_begin_process(bool is_forked) {
    spare = NULL;
    plan_count = is_forked ? plan_count : 0;
}

// A block has room to spare, so that a row of small modules does not replace it each time.
static uint32_t chunks_wanted(void) {
    uint32_t count = TT_READ(slot_count);
    return (count + count / 2) / SLOTS_PER_CHUNK + 1;
}

// Threads may race to make one, and any that is large enough will do.
void *tt_blocks_spare(void) {
    Spare *known = __atomic_load_n(&spare, __ATOMIC_ACQUIRE);
    if (known && known->slots >= TT_READ(slot_count))
        return known->block;
    uint32_t chunks = chunks_wanted();
    Spare *made = tt_chunks_take_run(chunks + 1);
    if (!made)
        return NULL;
    made->slots = chunks * SLOTS_PER_CHUNK;
    TT_PUBLISH(spare, made);
    return made->block;
}

bool tt_blocks_set_base(void *base) {
#ifdef __x86_64__
    if (!tt_runtime.may_write_gs)
        return TT_SYSCALL(SYS_arch_prctl, ARCH_SET_GS, base) == 0;
    __asm__ volatile("wrgsbase %0" : : "r"(base) : "memory");
#endif
    return true;
}

static bool point_at(void *block) {
    if (!block || block == tt_local.gs_base)
        return block;
    if (!tt_blocks_set_base(block))
        return false;
    tt_local.gs_base = block;
    return true;
}

bool tt_blocks_use_spare(uint32_t slot) {
    uint64_t *block = tt_blocks_spare();
    if (block && slot)
        block[slot - 1] = 0;
    return point_at(block);
}

// Only the slots that have a counter move. Pages of slots stay where they are, and new ones begin.
static bool grow(TtRuntimeThread *thread) {
    TtSharedThread *shared = thread->shared;
    uint32_t chunks = chunks_wanted();
    uint64_t *block = tt_chunks_take_run(chunks);
    if (!block)
        return false;
    for (const TtCallCounter *counter = shared->counters; counter; counter = counter->older)
        if (counter->slot && counter->slot <= thread->shared->block_slots)
            tt_counter_copy_slots(counter, block, shared->block);
    TT_PUBLISH(shared->block, block);
    TT_PUBLISH(shared->block_slots, chunks * SLOTS_PER_CHUNK);
    return true;
}

bool tt_blocks_use_own(TtRuntimeThread *thread) {
    while (thread->outer)
        thread = thread->outer;
    const TtSharedThread *shared = thread->shared;
    if (TT_LIKELY(shared->block && shared->block == tt_local.gs_base &&
                  shared->block_slots >= TT_READ(slot_count)))
        return true;
    uint64_t mask = tt_block_signals();
    bool fits = (shared->block && shared->block_slots >= TT_READ(slot_count)) || grow(thread);
    bool points = fits && point_at(shared->block);
    tt_restore_signals(mask);
    return points;
}
