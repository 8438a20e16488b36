// An entry holds the TtPlan, its patched code, the rows of counted code, some texts and a Summary.
// The texts are the method, the note, the missed allocator, and the symbol and the reason of each
// skipped function.
#include "collector/host/patch/module-plan.h"

#include "data/symbols/elf-contents.h"

#include <string.h>

typedef struct {
    guint64 plan_size, counted_at, texts_at;
    guint32 counted, skipped, functions_found, functions_covered, missed_system_calls, is_refused;
} Summary;

TtModulePlan *tt_module_plan_new(void) {
    TtModulePlan *plan = g_new0(TtModulePlan, 1);
    plan->skipped = g_array_new(FALSE, FALSE, sizeof(TtPlanSkip));
    plan->counted = g_array_new(FALSE, FALSE, sizeof(TtCountedCode));
    return plan;
}

void tt_module_plan_free(TtModulePlan *plan) {
    if (plan->entry)
        tt_cache_entry_free(plan->entry);
    else
        g_free((TtPlan *)plan->plan);
    g_array_unref(plan->skipped);
    g_array_unref(plan->counted);
    g_free(plan->key);
    g_free(plan);
}

static void put_text(GString *texts, const char *text) {
    g_string_append_c(g_string_append(texts, text ? text : ""), '\0');
}

static const char *take_text(const char **at) {
    const char *text = *at;
    *at += strlen(text) + 1;
    return *text ? text : NULL;
}

// A recording may meet thousands of modules, and only a prelinked plan's file is opened again.
static void close_unless_prelinked(TtModulePlan *plan) {
    if (plan->entry && !(plan->plan && plan->plan->distance))
        tt_cache_entry_close(plan->entry);
}

gboolean tt_module_plan_load(TtModulePlan *plan) {
    TtCacheEntry *entry = plan->entry = plan->key ? tt_cache_load(plan->key) : NULL;
    if (!entry)
        return FALSE;
    Summary summary;
    memcpy(&summary, entry->bytes + entry->size - sizeof summary, sizeof summary);
    plan->plan = summary.plan_size ? (const TtPlan *)entry->bytes : NULL;
    plan->functions_found = summary.functions_found;
    plan->functions_covered = summary.functions_covered;
    plan->missed_system_calls = summary.missed_system_calls;
    plan->is_refused = (gboolean)summary.is_refused;
    g_array_append_vals(plan->counted, entry->bytes + summary.counted_at, summary.counted);
    const char *texts = (const char *)entry->bytes + summary.texts_at;
    plan->method = take_text(&texts);
    plan->note = take_text(&texts);
    plan->missed_allocator = take_text(&texts);
    for (guint32 i = 0; i < summary.skipped; i++) {
        TtPlanSkip skip = {.symbol = take_text(&texts)};
        skip.reason = take_text(&texts);
        g_array_append_val(plan->skipped, skip);
    }
    g_clear_pointer(&plan->key, g_free);
    close_unless_prelinked(plan);
    return TRUE;
}

void tt_module_plan_store(TtModulePlan *plan, const guint8 *code) {
    static const char zeros[TT_PLAN_PAGE];
    g_autofree char *key = g_steal_pointer(&plan->key);
    if (!key)
        return;
    g_autoptr(GString) texts = g_string_new(NULL);
    put_text(texts, plan->method);
    put_text(texts, plan->note);
    put_text(texts, plan->missed_allocator);
    for (guint i = 0; i < plan->skipped->len; i++) {
        put_text(texts, g_array_index(plan->skipped, TtPlanSkip, i).symbol);
        put_text(texts, g_array_index(plan->skipped, TtPlanSkip, i).reason);
    }
    gsize size = plan->plan ? plan->plan->size : 0, padding = -size % TT_PLAN_PAGE;
    gsize code_size = plan->plan ? plan->plan->code_size : 0;
    gsize rows = plan->counted->len * sizeof(TtCountedCode);
    Summary summary = {
        .plan_size = size,
        .counted_at = size + padding + code_size,
        .texts_at = size + padding + code_size + rows,
        .counted = plan->counted->len,
        .skipped = plan->skipped->len,
        .functions_found = plan->functions_found,
        .functions_covered = plan->functions_covered,
        .missed_system_calls = plan->missed_system_calls,
        .is_refused = plan->is_refused,
    };
    const struct iovec parts[] = {
        {(void *)plan->plan, size},  {(void *)zeros, padding}, {(void *)code, code_size},
        {plan->counted->data, rows}, {texts->str, texts->len}, {&summary, sizeof summary},
    };
    plan->entry = tt_cache_store(key, parts, G_N_ELEMENTS(parts));
    if (plan->entry && plan->plan) {
        g_free((TtPlan *)plan->plan);
        plan->plan = (const TtPlan *)plan->entry->bytes;
    }
    close_unless_prelinked(plan);
}

const TtCountedCode *tt_module_plan_code_at(const TtModulePlan *plan, guint64 address) {
    const TtCountedCode *rows = (const TtCountedCode *)plan->counted->data;
    guint next = tt_rows_below(rows, plan->counted->len, sizeof *rows, address + 1);
    return next && address < rows[next - 1].end ? &rows[next - 1] : NULL;
}
