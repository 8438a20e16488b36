#include "collector/runtime/patch/journal.h"

#include "collector/runtime/base/interpose.h"
#include "collector/runtime/base/link-maps.h"
#include "collector/runtime/base/system.h"
#include "collector/runtime/patch/patch.h"
#include "collector/runtime/patch/plans.h"
#include "collector/runtime/x86_64/code.h"

typedef struct Entry {
    struct Entry *next;
    uintptr_t bias;
    const void *dynamic; // With `bias`, it tells the module from one loaded there later.
    TtArea *area;
    uint32_t module;
    bool wanted; // By this attach.
    bool patched;
    bool changed; // By the last tt_journal_set_patched().
    TtPlan plan;  // The rest of it follows.
} Entry;

static struct {
    Entry *entries;
    bool open, patched, editing;
} journal;

static const void *dynamic_section_at(uintptr_t bias) {
    const struct link_map *map = tt_link_map_at(bias);
    return map ? map->l_ld : NULL;
}

static bool is_loaded(const Entry *entry) {
    return dynamic_section_at(entry->bias) == entry->dynamic;
}

static void set_editing(bool editing) {
    TT_ORDER();
    journal.editing = editing;
    TT_ORDER();
}

static void remove_entry(Entry **link) {
    Entry *entry = *link;
    *link = entry->next;
    tt_patch_unmap(entry->area);
    TT_SYSCALL(SYS_munmap, entry, sizeof *entry + entry->plan.size);
}

static int forget_unloaded(struct dl_phdr_info *info, size_t size, void *unused) {
    set_editing(true);
    for (Entry **link = &journal.entries; *link;) {
        (*link)->wanted = false;
        if (is_loaded(*link))
            link = &(*link)->next;
        else
            remove_entry(link);
    }
    set_editing(false);
    return 1;
}

void tt_journal_open(void) {
    journal.open = true;
    TT_NEXT(dl_iterate_phdr, DL_ITERATE_PHDR)(forget_unloaded, NULL); // For its lock.
}

bool tt_journal_is_open(void) {
    return journal.open;
}

static bool is_same_plan(const TtPlan *one, const TtPlan *other) {
    // The size comes first, so a shorter plan is never overrun.
    for (size_t i = 0; i < one->size; i++)
        if (((const char *)one)[i] != ((const char *)other)[i])
            return false;
    return true;
}

static TtPlanResult find_or_make(const TtPlan *plan, long segment, uintptr_t bias, Entry **found) {
    for (*found = journal.entries; *found; *found = (*found)->next)
        if ((*found)->bias == bias && is_same_plan(plan, &(*found)->plan))
            return TT_PLAN_APPLIED;
    Entry *entry = tt_map(sizeof *entry + plan->size);
    if (!entry)
        return TT_PLAN_NO_ROOM;
    TtPlanResult result = tt_patch_map(plan, segment, bias, &entry->area);
    if (result != TT_PLAN_APPLIED) {
        TT_SYSCALL(SYS_munmap, entry, sizeof *entry + plan->size);
        return result;
    }
    tt_copy_code(&entry->plan, plan, plan->size);
    entry->bias = bias;
    entry->next = journal.entries;
    *found = journal.entries = entry;
    return result;
}

TtPlanResult tt_journal_add(const TtPlan *plan, long segment, uint32_t module, uintptr_t bias,
                            TtArea **area) {
    set_editing(true);
    Entry *entry;
    TtPlanResult result = find_or_make(plan, segment, bias, &entry);
    if (result == TT_PLAN_APPLIED) {
        entry->dynamic = dynamic_section_at(bias);
        entry->module = module;
        entry->wanted = true;
        *area = entry->area;
        if (journal.patched) {
            result = tt_patch_write(plan, bias, entry->area);
            entry->patched = result == TT_PLAN_APPLIED;
        }
    }
    set_editing(false);
    return result;
}

void tt_journal_drop(TtArea *area) {
    set_editing(true);
    for (Entry **link = &journal.entries; *link; link = &(*link)->next)
        if ((*link)->area == area) {
            remove_entry(link);
            break;
        }
    set_editing(false);
}

bool tt_journal_is_settled(void) {
    return !journal.editing && tt_link_maps_are_settled();
}

bool tt_journal_is_outdated(uintptr_t pc) {
    for (const Entry *entry = journal.entries; entry; entry = entry->next)
        if (pc - (uintptr_t)entry->area < entry->area->size)
            return !entry->wanted;
    return false;
}

static bool change(Entry *entry) {
    if (entry->patched)
        return tt_patch_undo(&entry->plan, entry->bias);
    TtPlanResult result = tt_patch_write(&entry->plan, entry->bias, entry->area);
    if (result != TT_PLAN_APPLIED)
        tt_plans_report(entry->module, result);
    return result == TT_PLAN_APPLIED;
}

bool tt_journal_set_patched(bool patched) {
    bool restored = true;
    journal.patched = patched;
    for (Entry *entry = journal.entries; entry; entry = entry->next) {
        bool loaded = is_loaded(entry);
        entry->patched &= loaded;
        entry->changed = loaded && entry->patched != (patched && entry->wanted) && change(entry);
        entry->patched ^= entry->changed;
        restored &= patched || !entry->patched;
    }
    return restored;
}

static uintptr_t move_to_copy(const Entry *entry, uintptr_t pc) {
    const TtPlanMove *moves = TT_PLAN_ROWS(&entry->plan, moves, TtPlanMove);
    for (uint32_t low = 0, high = entry->plan.moves.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (moves[middle].address == pc - entry->bias)
            return (uintptr_t)entry->area + moves[middle].copy;
        if (moves[middle].address < pc - entry->bias)
            low = middle + 1;
        else
            high = middle;
    }
    return pc;
}

static uintptr_t take_jump(const Entry *entry, uintptr_t pc) {
    const TtPlanPatch *patches = TT_PLAN_ROWS(&entry->plan, patches, TtPlanPatch);
    for (const TtPlanPatch *patch = patches; patch < patches + entry->plan.patches.count; patch++) {
        if (patch->address != pc - entry->bias || !patch->is_jump)
            continue;
        uint8_t jump[TT_PATCH_BYTES] = {0};
        tt_plan_patch_bytes(patch, entry->bias, (uintptr_t)entry->area, jump);
        return pc + TT_JUMP_SIZE + (intptr_t)(int32_t)(*(const TtUnaligned32 *)(jump + 1));
    }
    return pc;
}

uintptr_t tt_journal_move(uintptr_t pc) {
    for (const Entry *entry = journal.entries; entry; entry = entry->next)
        if (entry->changed && pc - entry->bias >= entry->plan.start &&
            pc - entry->bias < entry->plan.end)
            return entry->patched ? move_to_copy(entry, pc) : take_jump(entry, pc);
    return pc;
}
