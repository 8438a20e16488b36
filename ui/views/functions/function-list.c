#include "ui/views/functions/function-list.h"

#include "data/demangle/short-names.h"
#include "data/model/events.h"
#include "data/presentation/columns.h"
#include "data/presentation/units.h"
#include "data/util/hash.h"
#include "ui/presentation/describe.h"
#include "ui/table/cell-values.h"

#include <glib/gi18n.h>

struct _TtFunctionList {
    TtView parent;
    TtTable *table;
    GCancellable *job;
    gboolean keep_place;
};

typedef struct {
    TtSession *session;
    guint64 available; // A bit for each column.
    GMutex lock;       // For these two.
    GHashTable *known;
    GStringChunk *short_names;
} Functions;

G_DEFINE_FINAL_TYPE(TtFunctionList, tt_function_list, TT_TYPE_VIEW)

static const TtColumn *column_at(guint index) {
    gsize count;
    return tt_columns_list(&count) + index;
}

static gboolean is_name(guint column) {
    return g_str_equal(column_at(column)->id, "name");
}

static void fill_cell(gconstpointer data, guint row, guint index, TtCell *cell) {
    const TtSession *session = ((const Functions *)data)->session;
    const TtColumn *column = column_at(index);
    if (is_name(index)) {
        tt_cell_set_function(cell, session, row);
        return;
    }
    double share = tt_column_share(column, session, row);
    cell->text = tt_column_text(column, session, row);
    double value = tt_column_value(column, session, row);
    gboolean unsampled =
        value == 0 && column->kind == TT_COLUMN_TIME && session->info.times_sampled;
    if ((column->kind != TT_COLUMN_TEXT && isnan(value)) || unsampled)
        cell->tone = TT_TONE_DIM;
    if (!isnan(share))
        tt_cell_set_share(cell, share, tt_column_share_text(column, session, row));
}

static double number_of(gconstpointer data, guint row, guint column) {
    return tt_column_value(column_at(column), ((const Functions *)data)->session, row);
}

// Names sort as they are shown. Only a return type makes that differ, and few names have one.
static const char *text_of(gconstpointer data, guint row, guint column) {
    Functions *functions = (Functions *)data;
    const char *text = column_at(column)->text(functions->session, row);
    if (!text || !strchr(text, ' ') || !is_name(column) || text[strcspn(text, " (")] != ' ')
        return text;
    g_autofree char *name = tt_short_name(text);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&functions->lock);
    return tt_hash_intern(functions->known, functions->short_names, name);
}

static TtId function_of(gconstpointer data, guint row) {
    return row;
}

static guint8 *search(gconstpointer data, const char *text, GCancellable *cancellable) {
    return tt_describe_search(((const Functions *)data)->session, text, cancellable);
}

static TtTableColumn adapt_column(const TtColumn *column, guint index) {
    TtTableColumn adapted = {column->id, column->title, column->tooltip, .width = 14};
    if (column->kind == TT_COLUMN_TEXT) {
        adapted.flags = TT_TABLE_COLUMN_TEXT | (is_name(index) ? TT_TABLE_COLUMN_EXPAND : 0);
    }
    // Beside the views there is room for the four columns of trace.log, and the waiting.
    if (!(column->classic || column->beside) || g_str_equal(column->id, "tree-per-call"))
        adapted.flags |= TT_TABLE_COLUMN_HIDDEN;
    return adapted;
}

static gpointer make_spec(gpointer unused) {
    gsize count;
    const TtColumn *source = tt_columns_list(&count);
    TtTableColumn *columns = g_new(TtTableColumn, count);
    for (guint i = 0; i < count; i++)
        columns[i] = adapt_column(&source[i], i);
    TtTableSpec spec = {
        .name = "functions",
        .label = N_("Functions"),
        .columns = columns,
        .column_count = count,
        .sort_column = tt_columns_find("func", NULL) - source,
        .cell = fill_cell,
        .number = number_of,
        .text = text_of,
        .function = function_of,
        .follows_selection = TRUE,
        .search = search,
    };
    return g_memdup2(&spec, sizeof spec);
}

static const TtTableSpec *get_spec(void) {
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, make_spec, NULL);
}

static void free_functions(gpointer data) {
    g_autofree Functions *functions = data;
    tt_session_unref(functions->session);
    g_hash_table_unref(functions->known);
    g_string_chunk_free(functions->short_names);
    g_mutex_clear(&functions->lock);
}

// Unknown calls are worth saying once; the columns that are divided by them are not.
static gboolean is_essential(guint column) {
    return column_at(column)->classic && !g_str_has_suffix(column_at(column)->id, "per-call");
}

static gpointer scan(gpointer session, GCancellable *cancellable, GError **error) {
    Functions *functions = g_new0(Functions, 1);
    functions->session = tt_session_ref(session);
    functions->short_names = g_string_chunk_new(1 << 16);
    functions->known = g_hash_table_new(tt_hash_text, g_str_equal);
    g_mutex_init(&functions->lock);
    for (guint i = 0; i < get_spec()->column_count; i++)
        if (column_at(i)->beside ? tt_event_shows_waiting(session)
                                 : is_essential(i) || tt_column_applies(column_at(i), session))
            functions->available |= G_GUINT64_CONSTANT(1) << i;
    return functions;
}

static void show_functions(gpointer owner, gpointer result, const GError *error) {
    TtFunctionList *self = owner;
    Functions *functions = result;
    guint count = functions->session->functions->len;
    for (guint i = 0; i < get_spec()->column_count; i++)
        tt_table_set_column_available(self->table, i, (functions->available >> i & 1) != 0);
    tt_table_set_placeholder(self->table,
                             count ? _("No function matches the search") : _("No functions"));
    tt_table_set_rows(self->table, functions->session, functions, free_functions, count,
                      self->keep_place);
    self->keep_place = TRUE;
}

static void update(TtView *view, TtChanges changes) {
    static const TtJob job = {scan, show_functions, (GDestroyNotify)tt_session_unref,
                              free_functions};
    TtFunctionList *self = TT_FUNCTION_LIST(view);
    TtState *state = tt_view_get_state(view);
    if (changes & TT_CHANGE_SUBJECT)
        self->keep_place = FALSE;
    if (changes & TT_CHANGE_SESSION)
        tt_state_run(state, &job, tt_session_ref(tt_state_get_session(state)), self, &self->job);
}

void tt_function_list_enter(TtFunctionList *self) {
    tt_table_enter(self->table);
}

// With the first rows the keyboard comes here, unless the user has put it somewhere in the tab.
static void on_first_rows(GtkWidget *table, TtFunctionList *self) {
    GtkWidget *tabs = gtk_widget_get_ancestor(table, ADW_TYPE_TAB_VIEW);
    if (tt_table_get_count(self->table) == 0)
        return;
    g_signal_handlers_disconnect_by_func(table, on_first_rows, self);
    if (!gtk_widget_get_mapped(table))
        return;
    GtkWidget *focus = gtk_root_get_focus(gtk_widget_get_root(table));
    if (!(focus && gtk_widget_get_mapped(focus) && gtk_widget_is_ancestor(focus, tabs)))
        gtk_widget_grab_focus(table);
}

static void constructed(GObject *object) {
    TtFunctionList *self = TT_FUNCTION_LIST(object);
    G_OBJECT_CLASS(tt_function_list_parent_class)->constructed(object);
    self->table = TT_TABLE(tt_table_new(tt_view_get_state(TT_VIEW(self)), get_spec()));
    g_signal_connect(self->table, "rows-shown", G_CALLBACK(on_first_rows), self);
    adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->table));
}

static void dispose(GObject *object) {
    tt_job_cancel(&TT_FUNCTION_LIST(object)->job);
    G_OBJECT_CLASS(tt_function_list_parent_class)->dispose(object);
}

static void tt_function_list_class_init(TtFunctionListClass *class) {
    G_OBJECT_CLASS(class)->constructed = constructed;
    G_OBJECT_CLASS(class)->dispose = dispose;
    TT_VIEW_CLASS(class)->update = update;
}

static void tt_function_list_init(TtFunctionList *self) {}
