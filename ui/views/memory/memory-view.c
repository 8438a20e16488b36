#include "ui/views/memory/memory-view.h"

#include "data/analysis/findings/heap-uses.h"
#include "data/model/heap-tables.h"
#include "data/presentation/units.h"
#include "ui/presentation/describe.h"
#include "ui/table/table.h"
#include "ui/widgets/pane.h"

#include <glib/gi18n.h>

enum { SHOWN_STEPS = 4, TOOLTIP_STEPS = 24 };
enum { PATH, ALLOCATIONS, TEMPORARY, ALLOCATED, PEAK, LEAKED, KEPT, SIZES };

struct _TtMemoryView {
    TtView parent;
    TtPane *pane;
    TtTable *table;
    GCancellable *job;
    gboolean afresh; // The rows to come are of another subject.
};

typedef struct {
    TtSession *session; // With all its events.
    GArray *uses;       // TtHeapUse
    TtHeapUse total;
} Rows;

static const TtTableColumn columns[] = {
    {"path", N_("Path"), N_("The line of the program that allocates, and its callers"), 18,
     TT_TABLE_COLUMN_TEXT | TT_TABLE_COLUMN_EXPAND},
    {"allocations", N_("Allocations"), N_("How many blocks were allocated on the heap"), 0, 0},
    {"temporary", N_("Temporary"),
     N_("How many blocks were freed before their thread allocated another"), 0, 0},
    {"allocated", N_("Allocated"), N_("The bytes of all blocks, whether or not they were freed"), 0,
     0},
    {"peak", N_("Peak"), N_("The bytes in use when the heap was largest"), 0, 0},
    {"leaked", N_("Leaked"), N_("The bytes that were never freed"), 0, 0},
    {"kept", N_("Kept"), N_("The bytes that the C and C++ runtimes keep for themselves"), 0,
     TT_TABLE_COLUMN_HIDDEN},
    {"sizes", N_("Sizes"), N_("The smallest and the largest block"), 0, 0},
};

G_DEFINE_FINAL_TYPE(TtMemoryView, tt_memory_view, TT_TYPE_VIEW)

static const TtHeapUse *use_at(gconstpointer rows, guint row) {
    return &g_array_index(((const Rows *)rows)->uses, TtHeapUse, row);
}

static double figure_of(const TtHeapUse *use, guint column) {
    const TtAllocation *sum = &use->sum;
    const gint64 figures[] = {
        [ALLOCATIONS] = sum->allocated.blocks,
        [TEMPORARY] = sum->temporary,
        [ALLOCATED] = sum->allocated.bytes,
        [PEAK] = sum->peak.bytes,
        [LEAKED] = sum->live.bytes,
        [KEPT] = use->kept.bytes,
        [SIZES] = sum->largest,
    };
    return (double)figures[column];
}

static double number(gconstpointer rows, guint row, guint column) {
    return figure_of(use_at(rows, row), column);
}

static TtId function_of(gconstpointer rows, guint row) {
    return use_at(rows, row)->function;
}

static const char *sort_text(gconstpointer rows, guint row, guint column) {
    return tt_session_function(((const Rows *)rows)->session, function_of(rows, row))->name;
}

static void add_step(GString *text, const TtSession *session, TtId function, const char *file,
                     guint32 line) {
    g_autofree char *name = tt_describe_name(session, function);
    g_autofree char *place = file ? tt_describe_place(file, line) : NULL;
    g_string_append_printf(text, place ? "%s (%s)" : "%s", name, place);
}

static void fill_path(const TtSession *session, const TtHeapUse *use, TtCell *cell) {
    GString *text = g_string_new(NULL), *tooltip = g_string_new(NULL);
    add_step(text, session, use->function, use->file, use->line);
    TtId frame = tt_heap_frame(session, use->own_frame)->parent;
    for (guint i = 1; frame != TT_NO_ID && i < SHOWN_STEPS; i++) {
        add_step(g_string_append(text, " ← "), session,
                 tt_heap_frame_location(session, frame)->function, NULL, 0);
        frame = tt_heap_frame(session, frame)->parent;
    }
    frame = use->frame;
    for (guint i = 0; frame != TT_NO_ID && i < TOOLTIP_STEPS; i++) {
        const TtLocation *call = tt_heap_frame_location(session, frame);
        add_step(g_string_append(tooltip, i ? "\n← " : ""), session, call->function, call->file,
                 call->line);
        frame = tt_heap_frame(session, frame)->parent;
    }
    cell->text = g_string_free(text, FALSE);
    cell->tooltip = g_string_free(tooltip, FALSE);
}

static void fill_cell(gconstpointer data, guint row, guint column, TtCell *cell) {
    const Rows *rows = data;
    const TtHeapUse *use = use_at(rows, row);
    double figure = figure_of(use, column);
    if (column == PATH) {
        fill_path(rows->session, use, cell);
    } else if (column == SIZES) {
        cell->text = tt_heap_use_sizes(use, FALSE);
        cell->tooltip = tt_heap_use_sizes(use, TRUE);
    } else {
        cell->text = column <= TEMPORARY ? tt_units_count(figure) : tt_units_bytes(figure);
        cell->bar = figure / MAX(figure_of(&rows->total, column), 1);
        cell->tone = figure == 0 ? TT_TONE_DIM : TT_TONE_PLAIN;
    }
}

static const TtTableSpec spec = {.name = "allocations",
                                 .label = N_("Paths that allocate"),
                                 .columns = columns,
                                 .column_count = G_N_ELEMENTS(columns),
                                 .sort_column = ALLOCATIONS,
                                 .cell = fill_cell,
                                 .number = number,
                                 .text = sort_text,
                                 .function = function_of};

static gpointer make_rows(gpointer session, GCancellable *cancellable, GError **error) {
    Rows rows = {tt_session_ref(tt_session_origin(session)),
                 tt_heap_uses_list(session, TT_HEAP_BY_PATH, TT_EVENT_ALLOCATIONS),
                 tt_heap_uses_total(session)};
    return g_memdup2(&rows, sizeof rows);
}

static void free_rows(gpointer data) {
    g_autofree Rows *rows = data;
    tt_session_unref(rows->session);
    g_array_unref(rows->uses);
}

static void take_rows(gpointer owner, gpointer result, const GError *error) {
    TtMemoryView *self = owner;
    const Rows *rows = result;
    for (guint column = PEAK; column <= KEPT; column++)
        tt_table_set_column_available(self->table, column, !rows->session->info.heap.is_range);
    if (rows->session->info.heap.is_recorded)
        tt_pane_show_content(self->pane);
    else
        tt_pane_explain(self->pane, "dialog-information-symbolic", _("No Allocations"),
                        _("To see them, turn on “Record Allocations” in the Profile dialog."), NULL,
                        NULL);
    tt_table_set_rows(self->table, rows->session, result, free_rows, rows->uses->len,
                      !self->afresh);
    self->afresh = FALSE;
}

static void on_activated(TtMemoryView *self, guint row) {
    const Rows *rows = tt_table_get_data(self->table);
    const TtHeapUse *use = use_at(rows, row);
    TtState *state = tt_view_get_state(TT_VIEW(self));
    TtId function = tt_state_follow(state, rows->session, use->function);
    if (use->file && function != TT_NO_ID)
        tt_state_show_source(state, function, use->file, use->line);
}

static void update(TtView *view, TtChanges changes) {
    static const TtJob job = {make_rows, take_rows, (GDestroyNotify)tt_session_unref, free_rows};
    TtMemoryView *self = TT_MEMORY_VIEW(view);
    TtState *state = tt_view_get_state(view);
    self->afresh |= (changes & TT_CHANGE_SUBJECT) != 0;
    if (changes & TT_CHANGE_SESSION)
        tt_state_run(state, &job, tt_session_ref(tt_state_get_session(state)), self, &self->job);
}

static void constructed(GObject *object) {
    TtMemoryView *self = TT_MEMORY_VIEW(object);
    G_OBJECT_CLASS(tt_memory_view_parent_class)->constructed(object);
    self->table = TT_TABLE(tt_table_new(tt_view_get_state(TT_VIEW(self)), &spec));
    tt_table_set_placeholder(self->table, _("Nothing was allocated here."));
    g_signal_connect_swapped(self->table, "row-activated", G_CALLBACK(on_activated), self);
    self->pane = g_object_new(TT_TYPE_PANE, "content", self->table, NULL);
    adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->pane));
}

static void dispose(GObject *object) {
    tt_job_cancel(&TT_MEMORY_VIEW(object)->job);
    G_OBJECT_CLASS(tt_memory_view_parent_class)->dispose(object);
}

static void tt_memory_view_class_init(TtMemoryViewClass *class) {
    G_OBJECT_CLASS(class)->constructed = constructed;
    G_OBJECT_CLASS(class)->dispose = dispose;
    TT_VIEW_CLASS(class)->update = update;
}

static void tt_memory_view_init(TtMemoryView *self) {}
