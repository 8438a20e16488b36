#include "data/model/builder-private.h"

#include "data/demangle/demangle.h"
#include "data/model/session-private.h"
#include "data/model/timeline.h"
#include "data/util/hash.h"

#include <string.h>

// A set of rows of one table. GHashTable passes no context to its callbacks, so it could hold only
// pointers to keys of their own, which would more than double the memory of a large profile.
typedef struct {
    struct {
        guint32 hash, id_plus_one;
    } * slots;
    // For functions, each slot's symbol. A large profile's loading time is spent waiting for
    // memory, and this lets the symbol be fetched together with its row, and not after it.
    const char **symbols;
    gboolean has_symbols;
    guint32 size, used;
    guint32 latest; // The slot of the row added last.
} RowSet;

typedef gboolean (*RowEqual)(gconstpointer row, gconstpointer wanted);

struct TtBuilder {
    TtSession *session;
    RowSet functions, edges, counts, nodes, links, sites;
    RowSet others[TT_LOOKUP_COUNT];
    GHashTable *texts, *modules, *warnings;
    gboolean has_raw_paths; // Sampled paths and counts are yet to be reconciled.
};

#define ROW_SETS(b)                                                                                \
    {                                                                                              \
        &(b)->functions, &(b)->edges, &(b)->counts, &(b)->nodes, &(b)->links, &(b)->sites,         \
            &(b)->others[0], &(b)->others[1], &(b)->others[2], &(b)->others[3], &(b)->others[4],   \
            &(b)->others[5], &(b)->others[6]                                                       \
    }
G_STATIC_ASSERT(TT_LOOKUP_COUNT == 7);

static guint32 mix(guint64 a, guint64 b) {
    return (guint32)tt_hash_mix(a, b);
}

static void grow(RowSet *set) {
    RowSet larger = {
        .size = MAX(set->size * 2, 64), .used = set->used, .has_symbols = set->has_symbols};
    larger.symbols = g_new0(const char *, set->has_symbols ? larger.size : 0);
    larger.slots = g_malloc0_n(larger.size, sizeof *larger.slots);
    for (guint32 i = 0; i < set->size; i++) {
        if (!set->slots[i].id_plus_one)
            continue;
        guint32 at = set->slots[i].hash & (larger.size - 1);
        while (larger.slots[at].id_plus_one)
            at = (at + 1) & (larger.size - 1);
        larger.slots[at] = set->slots[i];
        if (larger.symbols)
            larger.symbols[at] = set->symbols[i];
    }
    g_free(set->symbols);
    g_free(set->slots);
    *set = larger;
}

// The id of the row equal to `wanted`, which is appended to `table` if there is none.
static TtId find_or_add(RowSet *set, GArray *table, guint32 hash, RowEqual equal,
                        gconstpointer wanted) {
    if (set->used >= set->size / 4 * 3)
        grow(set);
    gsize row_size = g_array_get_element_size(table);
    guint32 at = hash & (set->size - 1);
    for (; set->slots[at].id_plus_one; at = (at + 1) & (set->size - 1)) {
        TtId id = set->slots[at].id_plus_one - 1;
        if (set->symbols)
            __builtin_prefetch(set->symbols[at]);
        if (set->slots[at].hash == hash && equal(table->data + id * row_size, wanted))
            return id;
    }
    g_array_append_vals(table, wanted, 1);
    set->slots[at].hash = hash;
    set->slots[at].id_plus_one = table->len;
    set->latest = at;
    set->used++;
    return table->len - 1;
}

static void fetch_slot(const RowSet *set, guint32 hash) {
    if (set->size == 0)
        return;
    __builtin_prefetch(&set->slots[hash & (set->size - 1)]);
    if (set->symbols)
        __builtin_prefetch(&set->symbols[hash & (set->size - 1)]);
}

static void fetch_row(const RowSet *set, GArray *table, guint32 hash) {
    for (guint32 at = hash & (set->size - 1); set->size && set->slots[at].id_plus_one;
         at = (at + 1) & (set->size - 1)) {
        if (set->slots[at].hash != hash)
            continue;
        const char *row =
            table->data + (gsize)(set->slots[at].id_plus_one - 1) * g_array_get_element_size(table);
        __builtin_prefetch(row);
        if (set->symbols) {
            __builtin_prefetch(row + offsetof(TtFunction, flags));
            __builtin_prefetch(set->symbols[at]);
        }
        return;
    }
}

// Brings what find_or_add() will read for these hashes into the cache.
static void fetch(const RowSet *set, GArray *table, const guint32 *hashes, guint count) {
    for (guint i = 0; i < count; i++)
        fetch_slot(set, hashes[i]);
    for (guint i = 0; i < count; i++)
        fetch_row(set, table, hashes[i]);
}

TtBuilder *tt_builder_new(const char *unit) {
    TtBuilder *builder = g_new0(TtBuilder, 1);
    builder->functions.has_symbols = TRUE;
    builder->texts = g_hash_table_new(tt_hash_text, g_str_equal);
    builder->modules = g_hash_table_new(NULL, NULL);
    builder->warnings = g_hash_table_new(NULL, NULL);
    builder->session = g_atomic_rc_box_new0(TtSession);
    *builder->session = (TtSession){
        .info = {.elapsed = TT_UNKNOWN,
                 .overhead = TT_UNKNOWN,
                 .stack_repairs = TT_UNKNOWN,
                 .runs = 1},
        .warnings = g_ptr_array_new(),
        .strings = g_string_chunk_new(1 << 16),
    };
    for (const TtSessionTable *table = tt_session_tables; table->row_size; table++)
        *tt_session_rows(builder->session, table) = g_array_new(FALSE, TRUE, table->row_size);
    g_mutex_init(&builder->session->time_shares.lock);
    g_mutex_init(&builder->session->labels.lock);
    builder->session->info.unit = tt_builder_intern(builder, unit);
    return builder;
}

void tt_builder_free(TtBuilder *builder) {
    g_clear_pointer(&builder->session, tt_session_unref);
    g_hash_table_unref(builder->texts);
    g_hash_table_unref(builder->modules);
    g_hash_table_unref(builder->warnings);
    RowSet *sets[] = ROW_SETS(builder);
    for (gsize i = 0; i < G_N_ELEMENTS(sets); i++) {
        g_free(sets[i]->slots);
        g_free(sets[i]->symbols);
    }
    g_free(builder);
}

void tt_builder_copy_lookups(TtBuilder *copy, TtBuilder *original) {
    RowSet *to[] = ROW_SETS(copy), *from[] = ROW_SETS(original);
    for (gsize i = 0; i < G_N_ELEMENTS(to); i++) {
        g_assert(to[i]->size == 0);
        *to[i] = *from[i];
        to[i]->slots = g_memdup2(from[i]->slots, from[i]->size * sizeof *from[i]->slots);
        to[i]->symbols = g_new0(const char *, to[i]->has_symbols ? to[i]->size : 0);
    }
    for (TtId id = 0; id < copy->session->modules->len; id++)
        g_hash_table_insert(copy->modules, (gpointer)tt_session_module(copy->session, id)->path,
                            GUINT_TO_POINTER(id));
    copy->has_raw_paths = original->has_raw_paths;
}

TtSession *tt_builder_session(TtBuilder *builder) {
    return builder->session;
}

const char *tt_builder_intern(TtBuilder *builder, const char *text) {
    return text ? tt_hash_intern(builder->texts, builder->session->strings, text) : NULL;
}

void tt_builder_warn(TtBuilder *builder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *bytes = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    const char *warning = tt_builder_intern(builder, text);
    if (g_hash_table_add(builder->warnings, (gpointer)warning))
        g_ptr_array_add(builder->session->warnings, (gpointer)warning);
}

TtCrash tt_builder_copy_crash(TtBuilder *builder, TtCrash crash) {
    return (TtCrash){tt_builder_intern(builder, crash.function),
                     tt_builder_intern(builder, crash.callee),
                     tt_builder_intern(builder, crash.file), crash.line, crash.signal};
}

TtId tt_builder_module(TtBuilder *builder, const char *path) {
    TtModule module = {.path = tt_builder_intern(builder, path)};
    gpointer id;
    if (g_hash_table_lookup_extended(builder->modules, module.path, NULL, &id))
        return GPOINTER_TO_UINT(id);
    GArray *modules = builder->session->modules;
    g_hash_table_insert(builder->modules, (gpointer)module.path, GUINT_TO_POINTER(modules->len));
    g_array_append_val(modules, module);
    return modules->len - 1;
}

static gboolean same_function(gconstpointer row, gconstpointer wanted) {
    const TtFunction *a = row, *b = wanted;
    guint32 local = a->flags & TT_FUNCTION_LOCAL;
    return a->module == b->module &&
           !((a->flags ^ b->flags) & (TT_FUNCTION_LOCAL | TT_FUNCTION_INLINED)) &&
           (!local || a->file == b->file) && a->compile_unit == b->compile_unit &&
           strcmp(a->symbol, b->symbol) == 0;
}

// By its text and not its address, so that the hashes hold in a copy of the builder.
static guint32 hash_file(const char *file) {
    return file ? tt_hash_text(file) : 0;
}

static guint32 hash_function(const char *symbol, TtId module, const char *file) {
    return tt_hash_text(symbol) ^ mix(module, hash_file(file));
}

static TtId find_function(TtBuilder *builder, const char *symbol, TtId module,
                          const char *local_file, const char *compile_unit, guint32 flags,
                          guint32 hash) {
    TtFunction wanted = {
        .symbol = symbol,
        .file = local_file,
        .compile_unit = compile_unit,
        .module = module,
        .flags = flags | (local_file ? TT_FUNCTION_LOCAL : 0),
        .raw_tree = TT_UNKNOWN,
        .raw_func = TT_UNKNOWN,
    };
    GArray *functions = builder->session->functions;
    guint known = functions->len;
    TtId id = find_or_add(&builder->functions, functions, hash, same_function, &wanted);
    if (id == known)
        builder->functions.symbols[builder->functions.latest] =
            tt_builder_edit_function(builder, id)->symbol =
                g_string_chunk_insert(builder->session->strings, symbol);
    return id;
}

TtId tt_builder_function(TtBuilder *builder, const char *symbol, TtId module,
                         const char *local_file) {
    const char *file = tt_builder_intern(builder, local_file);
    return find_function(builder, symbol, module, file, NULL, 0,
                         hash_function(symbol, module, file));
}

TtId tt_builder_function_like(TtBuilder *builder, const TtFunction *like, TtId module) {
    const char *file =
        like->flags & TT_FUNCTION_LOCAL ? tt_builder_intern(builder, like->file) : NULL;
    const char *unit = tt_builder_intern(builder, like->compile_unit);
    return find_function(builder, like->symbol, module, file, unit,
                         like->flags & TT_FUNCTION_INLINED,
                         hash_function(like->symbol, module, unit ? unit : file));
}

void tt_builder_functions(TtBuilder *builder, const char *const *symbols, guint count, TtId *ids) {
    guint32 *hashes = ids;
    for (guint i = 0; i < count; i++)
        hashes[i] = hash_function(symbols[i], TT_NO_ID, NULL);
    fetch(&builder->functions, builder->session->functions, hashes, count);
    for (guint i = 0; i < count; i++)
        ids[i] = find_function(builder, symbols[i], TT_NO_ID, NULL, NULL, 0, hashes[i]);
}

// Edges and links both begin with a caller and a callee.
static gboolean same_pair(gconstpointer row, gconstpointer wanted) {
    return memcmp(row, wanted, 2 * sizeof(TtId)) == 0;
}

TtId tt_builder_sum_edge(TtBuilder *builder, const TtEdge *more) {
    GArray *edges = builder->session->edges;
    TtId id = find_or_add(&builder->edges, edges, mix(more->caller, more->callee), same_pair,
                          &(TtEdge){.caller = more->caller, .callee = more->callee});
    TtEdge *edge = &g_array_index(edges, TtEdge, id);
    edge->calls = tt_figure_add(edge->calls, more->calls);
    edge->time = tt_figure_add(edge->time, more->time);
    edge->waiting = tt_figure_add(edge->waiting, more->waiting);
    return id;
}

TtId tt_builder_add_edge(TtBuilder *builder, TtId caller, TtId callee, gint64 calls, gint64 time) {
    return tt_builder_sum_edge(builder, &(TtEdge){caller, callee, calls, time, 0});
}

void tt_builder_add_edges(TtBuilder *builder, const TtEdge *edges, guint count) {
    g_autofree guint32 *hashes = g_new(guint32, count);
    for (guint i = 0; i < count; i++)
        hashes[i] = mix(edges[i].caller, edges[i].callee);
    fetch(&builder->edges, builder->session->edges, hashes, count);
    for (guint i = 0; i < count; i++)
        tt_builder_sum_edge(builder, &edges[i]);
}

static gboolean same_count(gconstpointer row, gconstpointer wanted) {
    const TtCount *a = row, *b = wanted;
    return a->thread == b->thread && a->caller == b->caller && a->callee == b->callee;
}

void tt_builder_add_count(TtBuilder *builder, TtId thread, TtId caller, TtId callee, gint64 calls) {
    GArray *counts = builder->session->counts;
    TtId id = find_or_add(&builder->counts, counts, mix((guint64)caller << 32 | callee, thread),
                          same_count, &(TtCount){thread, caller, callee, 0});
    TtCount *count = &g_array_index(counts, TtCount, id);
    count->calls = tt_figure_add(count->calls, calls);
}

void tt_builder_add_link(TtBuilder *builder, TtId caller, TtId callee, gint64 calls) {
    GArray *links = builder->session->links;
    TtId id = find_or_add(&builder->links, links, mix(caller, callee), same_pair,
                          &(TtLink){.caller = caller, .callee = callee});
    TtLink *link = &g_array_index(links, TtLink, id);
    link->calls = tt_figure_add(link->calls, calls);
}

static gboolean same_site(gconstpointer row, gconstpointer wanted) {
    const TtSite *a = row, *b = wanted;
    return same_pair(a, b) && a->file == b->file && a->line == b->line;
}

void tt_builder_add_site(TtBuilder *builder, const TtSite *site) {
    TtSite wanted = {.caller = site->caller,
                     .callee = site->callee,
                     .file = tt_builder_intern(builder, site->file),
                     .line = site->line};
    GArray *sites = builder->session->sites;
    guint32 hash =
        mix((guint64)site->caller << 32 | site->callee, mix(site->line, hash_file(site->file)));
    TtId id = find_or_add(&builder->sites, sites, hash, same_site, &wanted);
    TtSite *row = &g_array_index(sites, TtSite, id);
    row->calls = tt_figure_add(row->calls, site->calls);
    row->time = tt_figure_add(row->time, site->time);
    row->waiting = tt_figure_add(row->waiting, site->waiting);
}

static gboolean same_node(gconstpointer row, gconstpointer wanted) {
    const TtNode *a = row, *b = wanted;
    return a->parent == b->parent && a->function == b->function && a->thread == b->thread;
}

TtId tt_builder_add_node(TtBuilder *builder, TtId parent, TtId function, TtId thread, gint64 calls,
                         gint64 func) {
    g_return_val_if_fail(parent == TT_NO_ID || parent < builder->session->nodes->len, TT_NO_ID);
    GArray *nodes = builder->session->nodes;
    TtId id =
        find_or_add(&builder->nodes, nodes, mix((guint64)parent << 32 | function, thread),
                    same_node, &(TtNode){.parent = parent, .function = function, .thread = thread});
    TtNode *node = &g_array_index(nodes, TtNode, id);
    node->calls = tt_figure_add(node->calls, calls);
    node->func = tt_figure_add(node->func, func);
    return id;
}

void tt_builder_add_waiting(TtBuilder *builder, TtId node, gint64 waiting) {
    g_return_if_fail(node < builder->session->nodes->len);
    TtNode *row = &g_array_index(builder->session->nodes, TtNode, node);
    row->waiting_func = tt_figure_add(row->waiting_func, waiting);
}

static GArray *take_table(GArray **table, RowSet *set) {
    GArray *rows = *table;
    *table = g_array_new(FALSE, TRUE, g_array_get_element_size(rows));
    g_free(set->slots);
    *set = (RowSet){0};
    return rows;
}

TtId tt_builder_find_row(TtBuilder *builder, TtLookup lookup, GArray *table, guint32 hash,
                         GEqualFunc equal, gconstpointer wanted) {
    return find_or_add(&builder->others[lookup], table, hash, equal, wanted);
}

GArray *tt_builder_take_rows(TtBuilder *builder, TtLookup lookup, GArray **table) {
    return take_table(table, &builder->others[lookup]);
}

GArray *tt_builder_take_nodes(TtBuilder *builder) {
    return take_table(&builder->session->nodes, &builder->nodes);
}

GArray *tt_builder_take_edges(TtBuilder *builder) {
    return take_table(&builder->session->edges, &builder->edges);
}

GArray *tt_builder_take_sites(TtBuilder *builder) {
    return take_table(&builder->session->sites, &builder->sites);
}

// Groups the rows of `table` by the id at `key_offset`. TT_NO_ID becomes the key `key_count`.
static void build_index(TtIndex *index, GArray *table, gsize key_offset, guint32 key_count) {
    gsize row_size = g_array_get_element_size(table);
    g_free(index->first);
    g_free(index->rows);
    index->first = g_new0(guint32, (gsize)key_count + 3);
    index->rows = g_new(TtId, (gsize)table->len + 1);
    for (TtId id = 0; id < table->len; id++) {
        TtId key = MIN(G_STRUCT_MEMBER(TtId, table->data + id * row_size, key_offset), key_count);
        index->first[key + 2]++;
    }
    for (guint32 key = 0; key < key_count + 2; key++)
        index->first[key + 1] += index->first[key];
    for (TtId id = 0; id < table->len; id++) {
        TtId key = MIN(G_STRUCT_MEMBER(TtId, table->data + id * row_size, key_offset), key_count);
        index->rows[index->first[key + 1]++] = id;
    }
}

void tt_builder_complete_nodes(TtSession *session) {
    TtNode *nodes = (TtNode *)session->nodes->data;
    for (TtId id = 0; id < session->nodes->len; id++) {
        nodes[id].tree = nodes[id].func;
        nodes[id].waiting_tree = nodes[id].waiting_func;
    }
    for (TtId id = session->nodes->len; id-- > 0;) {
        if (nodes[id].parent == TT_NO_ID)
            continue;
        TtNode *parent = &nodes[nodes[id].parent];
        parent->tree = tt_figure_add(parent->tree, nodes[id].tree);
        parent->waiting_tree = tt_figure_add(parent->waiting_tree, nodes[id].waiting_tree);
    }
    build_index(&session->children, session->nodes, offsetof(TtNode, parent), session->nodes->len);
}

static int compare_durations(gconstpointer a, gconstpointer b) {
    TtId left = ((const TtDurations *)a)->function, right = ((const TtDurations *)b)->function;
    return (left > right) - (left < right);
}

void tt_builder_derive_from_nodes(TtBuilder *builder) {
    tt_builder_derive(builder);
    builder->has_raw_paths = builder->session->counts->len > 0;
}

void tt_builder_keep_paths(TtBuilder *builder) {
    builder->has_raw_paths = FALSE;
}

TtSession *tt_builder_finish(TtBuilder *builder) {
    TtSession *session = builder->session;
    if (builder->has_raw_paths) {
        build_index(&session->callers, session->edges, offsetof(TtEdge, callee),
                    session->functions->len);
        tt_builder_reconcile(builder);
    }
    builder->session = NULL;
    tt_builder_free(builder);
    session->total = session->waiting = 0;
    for (TtId id = 0; id < session->functions->len; id++) {
        TtFunction *function = &g_array_index(session->functions, TtFunction, id);
        if (!function->name) {
            g_autofree char *name = tt_demangle(function->symbol);
            function->name =
                name ? g_string_chunk_insert(session->strings, name) : function->symbol;
        }
        if (function->func != TT_UNKNOWN)
            session->total = tt_figure_add(session->total, function->func);
        session->waiting = tt_figure_add(session->waiting, function->waiting_func);
    }
    tt_builder_complete_nodes(session);
    tt_timeline_complete(session);
    g_array_sort(session->durations, compare_durations);
    build_index(&session->callers, session->edges, offsetof(TtEdge, callee),
                session->functions->len);
    build_index(&session->callees, session->edges, offsetof(TtEdge, caller),
                session->functions->len);
    if (session->sites->len > 0)
        build_index(&session->sites_to, session->sites, offsetof(TtSite, callee),
                    session->functions->len);
    return session;
}
