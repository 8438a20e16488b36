#include "collector/host/ipc/prelink.h"

#include "collector/host/process/mappings.h"
#include "collector/protocol/slot-page.h"
#include "data/symbols/elf-contents.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Large mappings are aligned, so their distances differ a little from one process to the next.
#define CLEARANCE (G_GUINT64_CONSTANT(16) << 20)
#define REACH ((G_GUINT64_CONSTANT(2) << 30) - CLEARANCE)

// Every process that maps a plan needs blocks with all the slots before it.
enum { MOST_SLOTS_BEFORE = 8 << 20, MOST_SPARE_SLOTS = 128 << 10 };

// The bits of a page in /proc/PID/pagemap.
#define PAGE_IS_FILE (G_GUINT64_CONSTANT(1) << 61)
#define PAGE_EXISTS (G_GUINT64_CONSTANT(3) << 62)

static guint64 page_above(guint64 address) {
    return (address + TT_PLAN_PAGE - 1) & -(guint64)TT_PLAN_PAGE;
}

// The lowest place from `low` on that no mapping comes near, or 0.
static guint64 find_room(const GArray *mappings, guint64 low, guint64 high, guint64 size) {
    guint64 at = page_above(low);
    for (guint i = 0; i < mappings->len; i++) {
        const TtMapping *mapping = &g_array_index(mappings, TtMapping, i);
        if (mapping->end + CLEARANCE > at && mapping->start < at + size + CLEARANCE)
            at = mapping->end + CLEARANCE;
    }
    return at + size <= high ? at : 0;
}

// The kernel maps from the top down, so the place furthest below a module stays free longest. A
// program at a low address has none below it, and its heap grows up from its end.
static guint64 choose_place(const TtPlan *plan, GPid pid, guint64 bias) {
    g_autoptr(GArray) mappings = tt_mappings_read(pid);
    guint64 start = bias + plan->start, end = bias + plan->end;
    guint64 size = page_above(plan->area.count);
    if (end - start + size + CLEARANCE > REACH)
        return 0;
    if (end > REACH + CLEARANCE)
        return find_room(mappings, end - REACH, start, size);
    return find_room(mappings, start + REACH - size - CLEARANCE, start + REACH, size);
}

static void add_to_words(guint8 *area, const guint32 *places, guint32 count, guint32 amount) {
    for (guint32 i = 0, word; i < count; i++) {
        memcpy(&word, area + places[i], sizeof word);
        word += amount;
        memcpy(area + places[i], &word, sizeof word);
    }
}

// The padding between sections never runs, and is left zero.
static void copy_span(const TtPlan *plan, const TtPlanSpan *span, TtElf *elf, guint8 *code) {
    guint64 end = span->copy + span->copy_size;
    guint count;
    const TtElfSection *sections = tt_elf_sections(elf, &count);
    for (const TtElfSection *section = sections; section < sections + count; section++) {
        guint64 from = MAX(section->address, span->copy),
                to = MIN(section->address + section->size, end);
        if (from < to)
            memcpy(code + (from - span->copy), section->bytes + (from - section->address),
                   to - from);
    }
    const TtPlanPatch *patches = TT_PLAN_ROWS(plan, patches, TtPlanPatch);
    for (const TtPlanPatch *patch = patches; patch < patches + plan->patches.count; patch++)
        if (patch->address >= span->copy && patch->address + patch->size <= end)
            tt_plan_patch_bytes(patch, 0, plan->distance, code + (patch->address - span->copy));
}

static guint8 *copy_code(TtPlan *plan, TtElf *elf) {
    TtPlanSpan *spans = (TtPlanSpan *)TT_PLAN_ROWS(plan, spans, TtPlanSpan),
               *end = spans + plan->spans.count;
    for (TtPlanSpan *span = spans; span < end; span++) {
        if (span->protection & PROT_WRITE || span->size <= (guint64)4 * TT_PLAN_PAGE)
            continue;
        // The pages at both ends stay the file's, by which the host knows the module.
        span->copy = page_above(span->address + 1);
        span->copy_size = page_above(span->address + span->size) - TT_PLAN_PAGE - span->copy;
        plan->code_size += span->copy_size;
    }
    guint8 *code = g_malloc0(plan->code_size), *next = code;
    for (const TtPlanSpan *span = spans; span < end; next += span++->copy_size)
        if (span->copy_size)
            copy_span(plan, span, elf, next);
    return code;
}

// It leaves `spare` slots free before the plan's. False if there is no room for its area.
static gboolean link_area(TtPlan *plan, const TtPrelinkSetting *setting, guint32 spare) {
    guint64 place = choose_place(plan, setting->pid, setting->bias);
    if (!place || setting->slots > MOST_SLOTS_BEFORE)
        return FALSE;
    guint8 *bytes = (guint8 *)plan + plan->area.offset;
    const TtArea *area = (const TtArea *)bytes;
    plan->distance = place - setting->bias;
    plan->first_slot = (setting->slots + spare + TT_PAGE_SLOTS - 1) / TT_PAGE_SLOTS * TT_PAGE_SLOTS;
    add_to_words(bytes, TT_PLAN_ROWS(plan, distances, guint32), plan->distances.count,
                 (guint32)-plan->distance);
    add_to_words(bytes, TT_PLAN_ROWS(area, slot_uses, guint32), area->slot_uses.count,
                 plan->first_slot * sizeof(guint64));
    return TRUE;
}

void tt_prelink(TtModulePlan *module_plan, TtElf *elf, const TtPrelinkSetting *setting) {
    TtPlan *plan = (TtPlan *)module_plan->plan;
    // Another program that loads this library may have a few more.
    guint32 spare = MIN(setting->slots / 8, MOST_SPARE_SLOTS);
    g_autofree guint8 *code = plan && link_area(plan, setting, spare) ? copy_code(plan, elf) : NULL;
    tt_module_plan_store(module_plan, code);
}

TtCacheEntry *tt_prelink_copy(const TtPlan *plan, const TtPrelinkSetting *setting) {
    g_autofree TtPlan *copy = g_memdup2(plan, plan->size);
    return link_area(copy, setting, 0) ? tt_cache_entry_new(copy, copy->size) : NULL;
}

// A page that was written to, as for a breakpoint, is no longer the file's.
static gboolean is_intact(int pagemap, guint64 address, guint64 size) {
    gsize count = size / TT_PLAN_PAGE, bytes = count * sizeof(guint64);
    g_autofree guint64 *pages = g_malloc(bytes);
    gboolean intact = pread(pagemap, pages, bytes,
                            (off_t)(address / TT_PLAN_PAGE * sizeof *pages)) == (gssize)bytes;
    for (gsize i = 0; intact && i < count; i++)
        intact = !(pages[i] & PAGE_EXISTS) || pages[i] & PAGE_IS_FILE;
    return intact;
}

gboolean tt_prelink_may_map_code(const TtModulePlan *module_plan, const TtPrelinkSetting *setting) {
    const TtPlan *plan = module_plan->plan;
    if (!plan || !plan->code_size || !module_plan->entry)
        return FALSE;
    g_autofree char *path = g_strdup_printf("/proc/%d/pagemap", setting->pid);
    int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    const TtPlanSpan *spans = TT_PLAN_ROWS(plan, spans, TtPlanSpan);
    gboolean intact = TRUE;
    for (const TtPlanSpan *span = spans; intact && span < spans + plan->spans.count; span++)
        intact =
            !span->copy_size || is_intact(pagemap, setting->bias + span->copy, span->copy_size);
    close(pagemap);
    return intact;
}
