#include "collector/host/ipc/shared-plans.h"

#include "collector/host/ipc/segment.h"
#include "collector/host/process/descriptor-limit.h"

#include <string.h>
#include <sys/shm.h>

enum {
    // Linking a plan once takes about as long as copying its area into this many processes.
    USES_TO_PRELINK = 4,
    SMALLEST_PRELINKED_AREA = 64 << 10,
    MOST_PRELINKED_COPIES = 32, // Each holds a descriptor.
    // Linux has 4096 for all programs. Half of these are kept for plans that take long in pieces.
    MOST_SEGMENTS = 256,
    LARGE_PLAN = 256 << 10,
};

typedef struct {
    const TtPlan *plan;
    guint32 module;
    gint64 id;
    void *memory; // NULL if it has no segment.
    gboolean is_filled;
    guint64 uses;
    TtCacheEntry *prelinked; // Or NULL.
} SharedPlan;

struct TtSharedPlans {
    uid_t user;
    GHashTable *by_plan, *by_id;
    guint segments, prelinked_copies;
};

static void free_shared_plan(gpointer data) {
    g_autofree SharedPlan *shared = data;
    if (shared->memory)
        shmdt(shared->memory);
    g_clear_pointer(&shared->prelinked, tt_cache_entry_free);
}

TtSharedPlans *tt_shared_plans_new(uid_t user) {
    TtSharedPlans plans = {.user = user,
                           .by_plan = g_hash_table_new_full(NULL, NULL, NULL, free_shared_plan),
                           .by_id = g_hash_table_new(NULL, NULL)};
    return g_memdup2(&plans, sizeof plans);
}

void tt_shared_plans_free(TtSharedPlans *plans) {
    g_hash_table_unref(plans->by_id);
    g_hash_table_unref(plans->by_plan);
    g_free(plans);
}

gint64 tt_shared_plans_add(TtSharedPlans *plans, const TtPlan *plan, guint32 module) {
    SharedPlan *shared = g_hash_table_lookup(plans->by_plan, plan);
    if (shared)
        return shared->id;
    shared = g_memdup2(&(SharedPlan){.plan = plan, .module = module}, sizeof *shared);
    int id = -1;
    if (plans->segments < (plan->size < LARGE_PLAN ? MOST_SEGMENTS / 2 : MOST_SEGMENTS))
        shared->memory = tt_shared_new(plan->size, plans->user, &id, NULL);
    plans->segments += shared->memory != NULL;
    shared->id = shared->memory ? id : TT_FIRST_UNSHARED_PLAN + g_hash_table_size(plans->by_plan);
    g_hash_table_insert(plans->by_plan, (gpointer)plan, shared);
    g_hash_table_insert(plans->by_id, GSIZE_TO_POINTER(shared->id), shared);
    return shared->id;
}

const TtPlan *tt_shared_plans_fill(TtSharedPlans *plans, gint64 id) {
    SharedPlan *shared = g_hash_table_lookup(plans->by_id, GSIZE_TO_POINTER(id));
    if (!shared)
        return NULL;
    if (shared->memory && !shared->is_filled)
        memcpy(shared->memory, shared->plan, shared->plan->size);
    shared->is_filled = TRUE;
    return shared->plan;
}

int tt_shared_plans_find_prelinked(TtSharedPlans *plans, const TtModulePlan *plan,
                                   const TtPrelinkSetting *setting) {
    SharedPlan *shared = g_hash_table_lookup(plans->by_plan, plan->plan);
    g_return_val_if_fail(shared, -1);
    if (plan->plan->distance)
        return plan->entry ? plan->entry->descriptor : -1;
    if (++shared->uses == USES_TO_PRELINK && plan->plan->area.count >= SMALLEST_PRELINKED_AREA &&
        plans->prelinked_copies < MOST_PRELINKED_COPIES) {
        shared->prelinked = tt_prelink_copy(plan->plan, setting);
        plans->prelinked_copies++;
        if (shared->prelinked && !tt_descriptor_is_spare(shared->prelinked->descriptor))
            g_clear_pointer(&shared->prelinked, tt_cache_entry_free);
    }
    return shared->prelinked ? shared->prelinked->descriptor : -1;
}

gboolean tt_shared_plans_plain_site(const TtSharedPlans *plans, gint64 id, guint32 site,
                                    TtPlace *function, TtPlace *end) {
    const SharedPlan *shared = g_hash_table_lookup(plans->by_id, GSIZE_TO_POINTER(id));
    if (!shared || site >= shared->plan->plain_sites.count)
        return FALSE;
    const TtPlainSite *row = &TT_PLAN_ROWS(shared->plan, plain_sites, TtPlainSite)[site];
    *function = tt_place(shared->module, shared->plan->start + row->function);
    *end = tt_place(shared->module, shared->plan->start + row->end);
    return TRUE;
}
