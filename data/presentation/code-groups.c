#include "data/presentation/code-groups.h"

#include "data/demangle/short-names.h"
#include "data/model/priority-queue.h"
#include "data/util/hash.h"

#include <glib/gi18n.h>
#include <string.h>

enum { LONGEST_NAME = 32 };

typedef struct {
    char *name;
    double widest, own; // The largest tree time of its functions, and the sum of their func times.
    guint8 group;
} Owner;

// perf marks the kernel's functions in folded stacks with a suffix.
static gboolean is_kernel(const TtSession *session, const TtFunction *function) {
    const char *path = tt_session_module_path(session, function);
    return g_str_has_prefix(path ? path : function->symbol, "[kernel") ||
           g_str_has_suffix(function->symbol, "_[k]");
}

static char *owner_of(const TtSession *session, const TtFunction *function) {
    if (session->modules->len > 0)
        return function->module == TT_NO_ID
                   ? NULL
                   : g_strdup(tt_session_module_name(session, function->module));
    g_autofree char *space =
        strpbrk(function->name, ".:") ? tt_name_namespace(function->name) : NULL;
    return space ? g_strndup(space, strcspn(space, ".:")) : NULL;
}

// Programs before libraries, and otherwise by name: so colours stay as the figures change.
static int by_kind(gconstpointer left, gconstpointer right) {
    const char *a = (*(Owner *const *)left)->name, *b = (*(Owner *const *)right)->name;
    int order = (strstr(a, ".so") != NULL) - (strstr(b, ".so") != NULL);
    return order ? order : strcmp(a, b);
}

static void choose_largest(TtCodeGroups *groups, const GPtrArray *owners, double least) {
    g_autoptr(GArray) queue = tt_priority_queue_new();
    for (guint i = 0; i < owners->len; i++) {
        const Owner *owner = owners->pdata[i];
        tt_priority_queue_push(queue, owner->widest + owner->own, i, 0);
    }
    g_autoptr(GPtrArray) largest = g_ptr_array_new();
    for (TtWeightedId next; largest->len < TT_GROUP_KERNEL && tt_priority_queue_pop(queue, &next) &&
                            next.weight > least;)
        g_ptr_array_add(largest, owners->pdata[next.id]);
    g_ptr_array_sort(largest, by_kind);
    for (guint i = 0; i < largest->len; i++) {
        Owner *owner = largest->pdata[i];
        g_autofree char *valid = g_utf8_make_valid(owner->name, -1);
        owner->group = (guint8)i;
        groups->names[i] = g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), LONGEST_NAME));
    }
}

static void free_owner(gpointer data) {
    g_autofree Owner *owner = data;
    g_free(owner->name);
}

static Owner *find_owner(GHashTable *known, GPtrArray *owners, const char *name) {
    Owner *owner = g_hash_table_lookup(known, name);
    if (!owner) {
        owner = g_new(Owner, 1);
        *owner = (Owner){g_strdup(name), .group = TT_GROUP_OTHER};
        g_ptr_array_add(owners, owner);
        g_hash_table_insert(known, owner->name, owner);
    }
    return owner;
}

TtCodeGroups *tt_code_groups_new(const TtSession *session) {
    guint count = session->functions->len;
    g_autoptr(GPtrArray) owners = g_ptr_array_new_with_free_func(free_owner);
    g_autoptr(GHashTable) known = g_hash_table_new(tt_hash_text, g_str_equal);
    g_autofree Owner **of = g_new0(Owner *, (gsize)count + 1);
    Owner kernel = {.group = TT_GROUP_KERNEL}, nobody = {.group = TT_GROUP_OTHER};
    for (TtId id = 0; id < count; id++) {
        const TtFunction *function = tt_session_function(session, id);
        g_autofree char *name = owner_of(session, function);
        of[id] = is_kernel(session, function) ? &kernel
                 : name                       ? find_owner(known, owners, name)
                                              : &nobody;
        of[id]->widest = MAX(of[id]->widest, tt_weight(function->tree));
        of[id]->own += tt_weight(function->func);
    }
    TtCodeGroups *groups = g_new0(TtCodeGroups, 1);
    choose_largest(groups, owners, tt_weight(session->total) / 100);
    if (owners->len == 0) { // Then the rest is all there is, and need not be grey.
        nobody.group = 0;
        groups->names[0] = g_strdup(_("Program"));
    }
    groups->of = g_new0(guint8, (gsize)count + 1);
    for (TtId id = 0; id < count; id++) {
        guint8 group = groups->of[id] = of[id]->group;
        if (!groups->names[group] && of[id]->widest + of[id]->own > 0)
            groups->names[group] = g_strdup(group == TT_GROUP_KERNEL ? _("Kernel") : _("Other"));
    }
    return groups;
}

void tt_code_groups_free(TtCodeGroups *groups) {
    for (guint i = 0; i < TT_GROUP_COUNT; i++)
        g_free(groups->names[i]);
    g_free(groups->of);
    g_free(groups);
}

guint32 tt_code_group_colour(guint group, gboolean dark) {
    static const guint32 colours[2][TT_GROUP_COUNT] = {
        {0xa6dcae, 0xa9cbf2, 0xcfc3f0, 0x8fdcdc, 0xd9e59a, 0xd8c0a8, 0xd9d8d6},
        {0x2b6b3c, 0x2c5a8f, 0x584a94, 0x17696e, 0x5f6a1e, 0x70543a, 0x55555b}};
    g_return_val_if_fail(group < TT_GROUP_COUNT, 0);
    return colours[dark ? 1 : 0][group];
}
