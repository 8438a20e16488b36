#include "collector/runtime/patch/patch.h"

#include "collector/runtime/base/clock.h"
#include "collector/runtime/counters/blocks.h"
#include "collector/runtime/patch/pages.h"
#include "collector/runtime/x86_64/code.h"

#include <sys/mman.h>

enum { MOST_AREAS = 4096, RETRY_NANOSECONDS = 50000 };

// Readers never touch an area before they know that an address of theirs is in it.
typedef struct {
    uintptr_t start, end;
    TtSharedArea known;   // What the host is to know; `address` is 0 while it is to know nothing.
    TtSharedArea *shared; // Where it does, or NULL.
} Area;

static Area areas[MOST_AREAS];
static uint32_t area_count;
static TtArena arena;
static bool gs_is_taken;

// The process of the thread that has made stubs writable. A forked child finds its parent here.
static long changer;

static void remember(const TtArea *area) {
    for (uint32_t i = 0; i < MOST_AREAS; i++) {
        uintptr_t none = 0;
        if (!__atomic_compare_exchange_n(&areas[i].start, &none, (uintptr_t)area, false,
                                         __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
            continue;
        TT_PUBLISH(areas[i].end, (uintptr_t)area + area->size);
        if (i >= TT_READ(area_count))
            TT_PUBLISH(area_count, i + 1);
        return;
    }
}

static void share(Area *area) {
    TtSharedProcess *process = tt_runtime.process;
    TtSharedArea *shared = area->shared ? area->shared : tt_arena_take(&arena, sizeof *shared);
    if (!shared)
        return;
    area->known.older = area->shared ? shared->older : process->areas;
    *shared = area->known;
    if (!area->shared)
        TT_PUBLISH(process->areas, area->shared = shared);
}

void tt_patch_announce(const TtArea *area, long plan, uintptr_t bias) {
    for (Area *entry = areas; entry < areas + area_count; entry++) {
        const TtSharedArea *known = &entry->known;
        if (entry->start != (uintptr_t)area ||
            (known->address == entry->start && known->bias == bias && known->plan == plan))
            continue;
        entry->known = (TtSharedArea){NULL, entry->start, bias, plan, tt_clock_wall()};
        share(entry);
    }
}

void tt_patch_begin_process(bool is_forked) {
    arena = (TtArena){0};
    for (Area *entry = areas; entry < areas + area_count; entry++) {
        entry->shared = NULL;
        if (!is_forked || !entry->end)
            entry->known.address = 0;
        if (entry->known.address)
            share(entry);
    }
}

// Each is one aligned store, so other threads may be running the stub.
static void switch_stubs(TtArea *area, bool on) {
    const TtStubSwitch *rows = TT_PLAN_ROWS(area, switches, TtStubSwitch);
    for (const TtStubSwitch *row = rows; row < rows + area->switches.count; row++)
        *(volatile uint16_t *)((char *)area + row->at) = on ? row->on : row->off;
}

uintptr_t tt_patch_leave_cache(uintptr_t pc) {
    const TtArea *area = tt_patch_area_at(pc);
    for (uint32_t i = 0; area && i < area->switches.count; i++) {
        const TtStubSwitch *row = &TT_PLAN_ROWS(area, switches, TtStubSwitch)[i];
        uintptr_t cache = (uintptr_t)area + row->at, around = cache + 2 + (int8_t)(row->off >> 8);
        if (pc > cache && pc < cache + (around > cache ? TT_TARGETS_HIT : TT_CACHE_HIT) &&
            tt_is_cache(cache))
            return pc < cache + TT_CACHE_SAVED ? around : around - TT_CACHE_SAVED;
        if (pc > cache && pc < cache + TT_FIRST_BRANCH && around == cache + TT_FIRST_OTHER)
            return around;
    }
    return pc;
}

bool tt_patch_is_changing_stubs(void) {
    return TT_READ(changer) == TT_SYSCALL(SYS_getpid);
}

// Signals have to be blocked, since a handler might wait for its own thread.
static bool begin_change(void) {
    long own = TT_SYSCALL(SYS_getpid);
    return __atomic_exchange_n(&changer, own, __ATOMIC_ACQUIRE) != own;
}

static bool switch_areas(bool use) {
    for (const Area *entry = areas; entry < areas + TT_READ(area_count); entry++) {
        TtArea *area = (TtArea *)TT_READ(entry->start);
        if (!TT_READ(entry->end) || area->slots == 0)
            continue;
        if (!tt_pages_protect(entry->start, area->size, PROT_READ | PROT_WRITE | PROT_EXEC))
            return false;
        switch_stubs(area, use);
        tt_pages_protect(entry->start, area->size, PROT_READ | PROT_EXEC);
    }
    TT_PUBLISH(tt_blocks_in_use, use);
    return true;
}

bool tt_patch_use_blocks(bool use) {
    use &= !gs_is_taken;
    if (use == tt_blocks_in_use)
        return true;
    uint64_t mask = tt_block_signals();
    while (!begin_change())
        tt_nap(RETRY_NANOSECONDS);
    bool done = switch_areas(use);
    TT_PUBLISH(changer, 0);
    tt_restore_signals(mask);
    return done;
}

// A thread that stands between the two meets the `jg` again, and passes it again.
void tt_patch_move_branch(uintptr_t branch) {
    uint32_t *both = (uint32_t *)branch, before = TT_READ(*both);
    uint8_t opcode = (uint8_t)before, distance = (uint8_t)((before >> 8) - 2);
    if (opcode == (uint8_t)TT_SHORT_NOP[0])
        return;
    uint64_t mask = tt_block_signals();
    if (begin_change()) {
        if (tt_pages_protect(branch, sizeof *both, PROT_READ | PROT_WRITE | PROT_EXEC)) {
            TT_PUBLISH(*both, before >> 16 | (uint32_t)opcode << 16 | (uint32_t)distance << 24);
            tt_pages_protect(branch, sizeof *both, PROT_READ | PROT_EXEC);
        }
        TT_PUBLISH(changer, 0);
    }
    tt_restore_signals(mask);
}

void tt_patch_give_up_gs(void) {
    gs_is_taken = true;
    tt_patch_use_blocks(false);
}

const TtArea *tt_patch_area_at(uintptr_t address) {
    for (uint32_t i = 0; i < TT_READ(area_count); i++) {
        uintptr_t start = TT_READ(areas[i].start);
        if (start && address >= start && address < TT_READ(areas[i].end))
            return (const TtArea *)start;
    }
    return NULL;
}

uintptr_t tt_patch_original(const TtArea *area, uintptr_t pc) {
    uintptr_t offset = pc - (uintptr_t)area;
    const TtOrigin *origin = TT_PLAN_ROWS(area, origins, TtOrigin);
    for (uint32_t count = area->origins.count; count > 1; count -= count / 2)
        origin += origin[count / 2].copy <= offset ? count / 2 : 0;
    return origin->copy == offset ? area->module + origin->original / 2 : pc;
}

void tt_patch_unmap(TtArea *area) {
    for (uint32_t i = 0; i < area_count; i++) {
        if (areas[i].start == (uintptr_t)area) {
            TT_PUBLISH(areas[i].end, 0);
            TT_PUBLISH(areas[i].start, 0);
        }
    }
    TT_SYSCALL(SYS_munmap, area, area->size);
}

// It writes only what has to change, as each page that it touches may have to be copied.
static void link_area(const TtPlan *plan, uintptr_t bias, uint8_t *memory) {
    uint32_t shift = (uint32_t)(bias + plan->distance - (uintptr_t)memory);
    const uint32_t *distances = TT_PLAN_ROWS(plan, distances, uint32_t);
    for (uint32_t i = 0; i < plan->distances.count && shift; i++)
        *(TtUnaligned32 *)(memory + distances[i]) += shift;
    const uint32_t *addresses = TT_PLAN_ROWS(plan, addresses, uint32_t);
    for (uint32_t i = 0; i < plan->addresses.count && bias; i++)
        *(TtUnaligned64 *)(memory + addresses[i]) += bias;
    TtArea *area = (TtArea *)memory;
    area->module = bias + plan->start;
    tt_patch_fill_routines(area);
}

static void assign_slots(const TtPlan *plan, TtArea *area, long segment) {
    const uint32_t *uses = TT_PLAN_ROWS(area, slot_uses, uint32_t);
    area->plan = segment;
    area->first_slot = tt_blocks_reserve(segment, plan->first_slot, area->slots);
    uint32_t shift = area->first_slot - plan->first_slot;
    for (uint32_t i = 0; i < area->slot_uses.count && shift; i++)
        *(TtUnaligned32 *)((char *)area + uses[i]) += shift * sizeof(uint64_t);
    if (!tt_blocks_in_use)
        switch_stubs(area, false);
}

static bool finish_area(const TtPlan *plan, long segment, uintptr_t bias, void *memory) {
    link_area(plan, bias, memory);
    assign_slots(plan, memory, segment);
    if (TT_SYSCALL(SYS_mprotect, memory, plan->area.count, PROT_READ | PROT_EXEC) < 0) {
        TT_SYSCALL(SYS_munmap, memory, plan->area.count);
        return false;
    }
    remember(memory);
    return true;
}

TtPlanResult tt_patch_map(const TtPlan *plan, long segment, uintptr_t bias, TtArea **area) {
    if (tt_has_shadow_stack())
        return TT_PLAN_SHADOW_STACK;
    void *memory = tt_pages_map_near(bias + plan->start, bias + plan->end, plan->area.count);
    if (!memory)
        return TT_PLAN_NO_ROOM;
    tt_prefault(memory, plan->area.count, true);
    tt_copy_code(memory, TT_PLAN_ROWS(plan, area, uint8_t), plan->area.count);
    if (!finish_area(plan, segment, bias, memory))
        return TT_PLAN_DENIED;
    *area = memory;
    return TT_PLAN_APPLIED;
}

// The code stays executable throughout, as it may be what called the runtime.
static bool protect_spans(const TtPlan *plan, uintptr_t bias, uint64_t extra) {
    const TtPlanSpan *spans = TT_PLAN_ROWS(plan, spans, TtPlanSpan);
    bool done = true;
    for (uint32_t i = 0; i < plan->spans.count; i++)
        done &=
            tt_pages_protect(bias + spans[i].address, spans[i].size, spans[i].protection | extra);
    return done;
}

// A plan's patches, without those that lie wholly within the copies of its first `spans` spans.
typedef struct {
    const TtPlan *plan;
    uint32_t spans;
} Patches;

static const TtPlanPatch *next_patch(const Patches *patches, const TtPlanPatch *last) {
    const TtPlanPatch *first = TT_PLAN_ROWS(patches->plan, patches, TtPlanPatch);
    const TtPlanPatch *next = last ? last + 1 : first, *end = first + patches->plan->patches.count;
    const TtPlanSpan *spans = TT_PLAN_ROWS(patches->plan, spans, TtPlanSpan);
    for (const TtPlanSpan *span = spans; span < spans + patches->spans && next < end; span++)
        for (const TtPlanPatch *high = next->address >= span->copy ? end : next; next < high;) {
            const TtPlanPatch *middle = next + (high - next) / 2;
            if (middle->address + middle->size <= span->copy + span->copy_size)
                next = middle + 1;
            else
                high = middle;
        }
    return next < end ? next : NULL;
}

static bool code_matches(const Patches *patches, uintptr_t bias) {
    for (const TtPlanPatch *patch = NULL; (patch = next_patch(patches, patch));)
        if (!tt_same_bytes((const void *)(bias + patch->address), patch->before, patch->size))
            return false;
    return true;
}

static void write_patches(const Patches *patches, uintptr_t bias, const TtArea *area) {
    for (const TtPlanPatch *patch = NULL; (patch = next_patch(patches, patch));)
        tt_plan_patch_bytes(patch, bias, (uintptr_t)area, (uint8_t *)(bias + patch->address));
}

// Has the kernel copy each run of pages that hold patches at once.
static void prefault_patches(const Patches *patches, uintptr_t bias) {
    uint64_t start = 0, end = 0;
    for (const TtPlanPatch *patch = NULL; (patch = next_patch(patches, patch));) {
        if (patch->address / TT_CODE_PAGE > end / TT_CODE_PAGE + 1 || !end) {
            tt_prefault((void *)(bias + start), end - start, true);
            start = patch->address;
        }
        end = patch->address + patch->size;
    }
    tt_prefault((void *)(bias + start), end - start, true);
}

TtPlanResult tt_patch_write(const TtPlan *plan, uintptr_t bias, const TtArea *area) {
    Patches patches = {plan, 0};
    TtPlanResult result = !protect_spans(plan, bias, PROT_WRITE) ? TT_PLAN_DENIED
                          : !code_matches(&patches, bias)        ? TT_PLAN_MISMATCH
                                                                 : TT_PLAN_APPLIED;
    if (result == TT_PLAN_APPLIED) {
        prefault_patches(&patches, bias);
        write_patches(&patches, bias, area);
    }
    protect_spans(plan, bias, 0);
    return result;
}

static long map_file(uintptr_t address, size_t size, int protection, int flags, long file,
                     uint64_t offset) {
    return TT_SYSCALL(SYS_mmap, address, size, protection, MAP_PRIVATE | flags, file,
                      TT_PLAN_FILE_OFFSET + offset);
}

// A span that cannot be mapped, and those after it, are patched where they are.
static bool map_code(const TtPlan *plan, long file, uintptr_t bias, const TtArea *area) {
    Patches patches = {plan, plan->spans.count};
    bool may_change = protect_spans(plan, bias, PROT_WRITE) && code_matches(&patches, bias);
    const TtPlanSpan *spans = TT_PLAN_ROWS(plan, spans, TtPlanSpan);
    uint64_t offset = plan->size + -plan->size % TT_PLAN_PAGE;
    for (patches.spans = 0; may_change && patches.spans < plan->spans.count; patches.spans++) {
        const TtPlanSpan *span = &spans[patches.spans];
        if (span->copy_size &&
            map_file(bias + span->copy, span->copy_size, PROT_READ | PROT_WRITE | PROT_EXEC,
                     MAP_FIXED, file, offset) < 0)
            break;
        offset += span->copy_size;
    }
    if (may_change)
        write_patches(&patches, bias, area);
    protect_spans(plan, bias, 0);
    return may_change;
}

// The area is made executable first, which shows that the file's code may run at all.
TtArea *tt_patch_map_prelinked(const TtPlan *plan, long segment, long file, uintptr_t bias,
                               bool with_code) {
    if (tt_has_shadow_stack())
        return NULL;
    uintptr_t place = bias + plan->distance;
    long memory =
        map_file(place, plan->area.count, PROT_READ | PROT_WRITE, 0, file, plan->area.offset);
    if (memory >= 0 && (uintptr_t)memory != place)
        TT_SYSCALL(SYS_munmap, memory, plan->area.count);
    TtArea *area = (TtArea *)place;
    if ((uintptr_t)memory != place || !finish_area(plan, segment, bias, area))
        return NULL;
    if (with_code ? map_code(plan, file, bias, area)
                  : tt_patch_write(plan, bias, area) == TT_PLAN_APPLIED)
        return area;
    tt_patch_unmap(area);
    return NULL;
}

bool tt_patch_undo(const TtPlan *plan, uintptr_t bias) {
    bool writable = protect_spans(plan, bias, PROT_WRITE);
    const TtPlanPatch *patches = TT_PLAN_ROWS(plan, patches, TtPlanPatch);
    for (uint32_t i = 0; i < plan->patches.count && writable; i++)
        tt_copy_code((void *)(bias + patches[i].address), patches[i].before, patches[i].size);
    protect_spans(plan, bias, 0);
    return writable;
}
