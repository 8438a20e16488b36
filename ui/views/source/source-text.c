#include "ui/views/source/source-text.h"

#include "data/presentation/units.h"
#include "ui/canvas/paint.h"

#include <adwaita.h>

enum { MARGIN_PADDING = 8 };

struct _TtSourceText {
    GtkSourceView parent;
    GtkSourceGutterRenderer *margin;
    TtSourceLines *lines;
    GFile *file;
    gint64 modified;
    GCancellable *loading;
    guint wanted_line; // 0 once the cursor is there.
    int height;
    guint revealing;
    GArray *marks;
    guint cursor_line;                                      // As last told.
    guint calls_width, func_width, time_width, share_width; // In characters.
};

G_DEFINE_FINAL_TYPE(TtSourceText, tt_source_text, GTK_SOURCE_TYPE_VIEW)

static GtkTextBuffer *buffer_of(TtSourceText *self) {
    return gtk_text_view_get_buffer(GTK_TEXT_VIEW(self));
}

static const TtSourceLine *figures_of(TtSourceText *self, guint index) {
    return self->lines && !self->loading ? tt_source_lines_find(self->lines, index + 1) : NULL;
}

static char *calls_text(const TtSourceLine *line) {
    g_autofree char *count = tt_units_count((double)line->calls);
    return line->calls == TT_UNKNOWN ? g_strdup("") : g_strconcat(count, "×", NULL);
}

static char *time_text(TtSourceText *self, const TtSourceLine *line) {
    return tt_units_spent(self->lines->session, tt_figure_value(line->time), 1);
}

// Takes `text`. The margin has the view's fixed-width font, so spaces align its columns.
static void append_column(GString *row, char *text, guint width) {
    for (glong length = g_utf8_strlen(text, -1); length < (glong)width; length++)
        g_string_append_c(row, ' ');
    g_string_append(row, text);
    g_free(text);
}

static char *margin_text(TtSourceText *self, const TtSourceLine *line) {
    GString *row = g_string_new(NULL);
    double share = tt_units_share(self->lines->session, line->time);
    append_column(row, calls_text(line), self->calls_width);
    append_column(row,
                  line->func > 0 ? tt_units_time(&self->lines->session->info, (double)line->func)
                                 : g_strdup(""),
                  self->func_width);
    append_column(row, time_text(self, line), self->time_width);
    append_column(
        row, isnan(share) ? g_strdup("") : tt_units_spent_share(self->lines->session, line->time),
        self->share_width);
    return g_string_free(row, FALSE);
}

static void on_query_margin(TtSourceText *self, GObject *visible, guint index) {
    const TtSourceLine *line = figures_of(self, index);
    g_autofree char *text = line ? margin_text(self, line) : g_strdup("");
    TtPalette palette = tt_palette_for_widget(GTK_WIDGET(self));
    g_autofree char *markup = g_markup_printf_escaped(
        "<span size='smaller' color='%s' weight='%s'>%s</span>", palette.dark ? "white" : "black",
        line && line->function_count ? "bold" : "normal", text);
    gtk_source_gutter_renderer_text_set_markup(GTK_SOURCE_GUTTER_RENDERER_TEXT(self->margin),
                                               markup, -1);
}

static char *describe_line(TtSourceText *self, const GtkTextIter *at) {
    const TtSourceLine *line = figures_of(self, gtk_text_iter_get_line(at));
    return line ? tt_source_lines_describe(self->lines, line) : NULL;
}

static gboolean query_tooltip(GtkWidget *widget, int x, int y, gboolean keyboard,
                              GtkTooltip *tooltip) {
    GtkTextView *view = GTK_TEXT_VIEW(widget);
    GtkTextIter at;
    gtk_text_view_window_to_buffer_coords(view, GTK_TEXT_WINDOW_WIDGET, x, y, NULL, &y);
    gtk_text_view_get_line_at_y(view, &at, y, NULL);
    g_autofree char *text = describe_line(TT_SOURCE_TEXT(widget), &at);
    gtk_tooltip_set_text(tooltip, text);
    return text != NULL;
}

// A screen reader cannot see the margin.
static void on_cursor_moved(TtSourceText *self) {
    GtkTextIter at;
    gtk_text_buffer_get_iter_at_mark(buffer_of(self), &at,
                                     gtk_text_buffer_get_insert(buffer_of(self)));
    g_autofree char *figures = describe_line(self, &at);
    g_autofree char *text =
        g_strdup_printf("%d: %s", gtk_text_iter_get_line(&at) + 1, figures ? figures : "");
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text,
                                   -1);
}

static void on_user_moved(TtSourceText *self) {
    guint line = tt_source_text_get_line(self);
    on_cursor_moved(self);
    if (line == self->cursor_line)
        return;
    self->cursor_line = line;
    g_signal_emit_by_name(self, "line-selected");
}

// Takes `text`.
static glong length_of(char *text) {
    g_autofree char *taken = text;
    return g_utf8_strlen(taken, -1);
}

void tt_source_text_set_lines(TtSourceText *self, TtSourceLines *lines) {
    g_clear_pointer(&self->lines, tt_source_lines_free);
    self->lines = lines;
    // The longest count is the largest; a time has three digits and a unit, whatever its size.
    TtSourceLine widest = {.calls = TT_UNKNOWN, .time = 123456};
    glong time_width = length_of(time_text(self, &widest)) + 1;
    gboolean untimed = FALSE, located = FALSE;
    for (guint i = 0; i < lines->lines->len; i++) {
        widest.calls = MAX(widest.calls, g_array_index(lines->lines, TtSourceLine, i).calls);
        untimed |= g_array_index(lines->lines, TtSourceLine, i).time == TT_UNKNOWN;
        located |= g_array_index(lines->lines, TtSourceLine, i).func > 0;
    }
    glong unknown_width = untimed ? length_of(tt_units_count(NAN)) : 0;
    self->calls_width = length_of(calls_text(&widest));
    self->func_width = located ? time_width + 1 : 0;
    self->time_width = MAX(time_width, unknown_width) + 1;
    self->share_width = length_of(tt_units_percent(1)) + 1;
    g_autofree char *text = margin_text(self, &widest);
    g_autofree char *markup = g_markup_printf_escaped("<span size='smaller'>%s</span>", text);
    int width;
    gtk_source_gutter_renderer_text_measure_markup(GTK_SOURCE_GUTTER_RENDERER_TEXT(self->margin),
                                                   markup, &width, NULL);
    gtk_widget_set_size_request(GTK_WIDGET(self->margin), width + 2 * MARGIN_PADDING, -1);
    gtk_widget_queue_draw(GTK_WIDGET(self->margin));
    gtk_widget_queue_draw(GTK_WIDGET(self));
    on_cursor_moved(self);
}

const TtSourceLines *tt_source_text_get_lines(TtSourceText *self) {
    return self->lines;
}

void tt_source_text_set_marks(TtSourceText *self, GArray *marks) {
    g_clear_pointer(&self->marks, g_array_unref);
    self->marks = marks;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static int compare_numbers(gconstpointer a, gconstpointer b) {
    return (*(const guint *)a > *(const guint *)b) - (*(const guint *)a < *(const guint *)b);
}

static void paint_line(TtSourceText *self, GtkSnapshot *snapshot, guint index,
                       graphene_rect_t area) {
    enum { MARK_WIDTH = 4 };
    TtPalette palette = tt_palette_for_widget(GTK_WIDGET(self));
    const TtSourceLine *line = figures_of(self, index);
    gint64 time = !line ? 0 : line->tree > 0 || !line->count ? line->tree : line->time;
    double share = line ? tt_units_share(self->lines->session, time) : NAN;
    GdkRGBA tint = tt_palette_heat(&palette, share);
    tint.alpha = 0.45F;
    if (share >= 0.001)
        gtk_snapshot_append_color(snapshot, &tint, &area);
    area.size.width = MARK_WIDTH;
    if (self->marks &&
        g_array_binary_search(self->marks, &(guint){index + 1}, compare_numbers, NULL))
        gtk_snapshot_append_color(snapshot, &palette.accent, &area);
}

// Lines are tinted by their share of the time.
static void snapshot_layer(GtkTextView *view, GtkTextViewLayer layer, GtkSnapshot *snapshot) {
    TtSourceText *self = TT_SOURCE_TEXT(view);
    GTK_TEXT_VIEW_CLASS(tt_source_text_parent_class)->snapshot_layer(view, layer, snapshot);
    if (layer != GTK_TEXT_VIEW_LAYER_BELOW_TEXT)
        return;
    GdkRectangle seen;
    GtkTextIter at;
    gtk_text_view_get_visible_rect(view, &seen);
    gtk_text_view_get_line_at_y(view, &at, seen.y, NULL);
    int y, height;
    do {
        gtk_text_view_get_line_yrange(view, &at, &y, &height);
        paint_line(self, snapshot, gtk_text_iter_get_line(&at),
                   GRAPHENE_RECT_INIT(seen.x, y, seen.width, height));
    } while (y < seen.y + seen.height && gtk_text_iter_forward_line(&at));
}

void tt_source_text_go_to(TtSourceText *self, guint line) {
    self->wanted_line = self->loading ? line : 0;
    if (self->loading || line == 0)
        return;
    GtkTextBuffer *buffer = buffer_of(self);
    GtkTextIter at;
    gtk_text_buffer_get_iter_at_line(buffer, &at, (int)MIN(line - 1, G_MAXINT));
    self->cursor_line = (guint)gtk_text_iter_get_line(&at) + 1;
    gtk_text_buffer_place_cursor(buffer, &at);
    gtk_text_view_scroll_to_mark(GTK_TEXT_VIEW(self), gtk_text_buffer_get_insert(buffer), 0, TRUE,
                                 0, 0.3);
    on_cursor_moved(self);
}

void tt_source_text_step(TtSourceText *self, int step) {
    guint line =
        self->lines ? tt_source_lines_step(self->lines, tt_source_text_get_line(self), step) : 0;
    tt_source_text_go_to(self, line);
    if (line)
        g_signal_emit_by_name(self, "line-selected");
}

// The first language takes long to load, so this has a turn of the main loop to itself.
static gboolean highlight(gpointer buffer) {
    const char *name = g_object_get_data(buffer, "name");
    gtk_source_buffer_set_language(buffer,
                                   gtk_source_language_manager_guess_language(
                                       gtk_source_language_manager_get_default(), name, NULL));
    return G_SOURCE_REMOVE;
}

static void on_loaded(GObject *loader, GAsyncResult *result, gpointer data) {
    g_autoptr(TtSourceText) self = data;
    g_autoptr(GError) error = NULL;
    gtk_source_file_loader_load_finish(GTK_SOURCE_FILE_LOADER(loader), result, &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED) || !self->loading ||
        gtk_source_file_loader_get_buffer(GTK_SOURCE_FILE_LOADER(loader)) !=
            (gpointer)buffer_of(self))
        return;
    g_clear_object(&self->loading);
    // Bytes that fit no encoding are shown escaped, which is as good as it gets.
    if (g_error_matches(error, GTK_SOURCE_FILE_LOADER_ERROR,
                        GTK_SOURCE_FILE_LOADER_ERROR_CONVERSION_FALLBACK))
        g_clear_error(&error);
    if (error)
        self->modified = -1;
    g_signal_connect_object(buffer_of(self), "cursor-moved", G_CALLBACK(on_user_moved), self,
                            G_CONNECT_SWAPPED);
    g_signal_emit_by_name(self, "loaded", error ? error->message : NULL);
    tt_source_text_go_to(self, self->wanted_line);
    gtk_widget_queue_draw(GTK_WIDGET(self->margin));
}

static void follow_style(TtSourceText *self) {
    gboolean dark = adw_style_manager_get_dark(adw_style_manager_get_default());
    gtk_source_buffer_set_style_scheme(
        GTK_SOURCE_BUFFER(buffer_of(self)),
        gtk_source_style_scheme_manager_get_scheme(gtk_source_style_scheme_manager_get_default(),
                                                   dark ? "Adwaita-dark" : "Adwaita"));
}

void tt_source_text_load(TtSourceText *self, const char *path, gint64 modified) {
    g_autoptr(GFile) file = g_file_new_for_path(path);
    if (self->file && g_file_equal(file, self->file) && modified == self->modified)
        return;
    g_set_object(&self->file, file);
    self->modified = modified;
    g_cancellable_cancel(self->loading);
    g_clear_object(&self->loading);
    self->loading = g_cancellable_new();

    // A buffer for each file, since a cancelled load may still write to its own.
    g_autoptr(GtkSourceBuffer) buffer = gtk_source_buffer_new(NULL);
    gtk_source_buffer_set_highlight_matching_brackets(buffer, FALSE);
    g_object_set_data_full(G_OBJECT(buffer), "name", g_filename_display_basename(path), g_free);
    g_idle_add_full(G_PRIORITY_HIGH_IDLE, highlight, g_object_ref(buffer), g_object_unref);
    gtk_text_view_set_buffer(GTK_TEXT_VIEW(self), GTK_TEXT_BUFFER(buffer));
    follow_style(self);
    GtkSourceFile *source = gtk_source_file_new();
    gtk_source_file_set_location(source, file);
    g_autoptr(GtkSourceFileLoader) loader = gtk_source_file_loader_new(buffer, source);
    // The loader holds neither of them.
    g_object_set_data_full(G_OBJECT(loader), "file", source, g_object_unref);
    g_object_set_data_full(G_OBJECT(loader), "text", g_object_ref(buffer), g_object_unref);
    gtk_source_file_loader_load_async(loader, G_PRIORITY_DEFAULT_IDLE, self->loading, NULL, NULL,
                                      NULL, on_loaded, g_object_ref(self));
}

void tt_source_text_set_text(TtSourceText *self, const char *text) {
    if (g_strcmp0(g_object_get_data(G_OBJECT(buffer_of(self)), "text"), text) == 0)
        return;
    g_autoptr(GtkSourceBuffer) buffer = gtk_source_buffer_new(NULL);
    gtk_source_buffer_set_highlight_matching_brackets(buffer, FALSE);
    gtk_text_buffer_set_text(GTK_TEXT_BUFFER(buffer), text, -1);
    g_object_set_data_full(G_OBJECT(buffer), "text", g_strdup(text), g_free);
    gtk_text_view_set_buffer(GTK_TEXT_VIEW(self), GTK_TEXT_BUFFER(buffer));
    follow_style(self);
    g_signal_connect_object(buffer, "cursor-moved", G_CALLBACK(on_user_moved), self,
                            G_CONNECT_SWAPPED);
}

guint tt_source_text_get_line(TtSourceText *self) {
    GtkTextIter at;
    gtk_text_buffer_get_iter_at_mark(buffer_of(self), &at,
                                     gtk_text_buffer_get_insert(buffer_of(self)));
    return (guint)gtk_text_iter_get_line(&at) + 1;
}

GFile *tt_source_text_get_file(TtSourceText *self) {
    return self->file;
}

static gboolean reveal_cursor(gpointer data) {
    TtSourceText *self = data;
    self->revealing = 0;
    gtk_text_view_scroll_to_mark(GTK_TEXT_VIEW(self), gtk_text_buffer_get_insert(buffer_of(self)),
                                 0.2, FALSE, 0, 0);
    return G_SOURCE_REMOVE;
}

// The line at the cursor stays in sight when the text has to share its room.
static void size_allocate(GtkWidget *widget, int width, int height, int baseline) {
    TtSourceText *self = TT_SOURCE_TEXT(widget);
    GTK_WIDGET_CLASS(tt_source_text_parent_class)->size_allocate(widget, width, height, baseline);
    if (height != self->height && !self->revealing)
        self->revealing = g_idle_add(reveal_cursor, self);
    self->height = height;
}

static void dispose(GObject *object) {
    TtSourceText *self = TT_SOURCE_TEXT(object);
    g_cancellable_cancel(self->loading);
    g_clear_object(&self->loading);
    g_clear_object(&self->file);
    g_clear_handle_id(&self->revealing, g_source_remove);
    g_clear_pointer(&self->marks, g_array_unref);
    g_clear_pointer(&self->lines, tt_source_lines_free);
    G_OBJECT_CLASS(tt_source_text_parent_class)->dispose(object);
}

static void on_pressed(TtSourceText *self, int presses) {
    if (presses == 2)
        g_signal_emit_by_name(self, "line-activated");
}

static void constructed(GObject *object) {
    TtSourceText *self = TT_SOURCE_TEXT(object);
    G_OBJECT_CLASS(tt_source_text_parent_class)->constructed(object);
    g_object_set(self, "editable", FALSE, "monospace", TRUE, "show-line-numbers", TRUE,
                 "highlight-current-line", TRUE, "accepts-tab", FALSE, "has-tooltip", TRUE,
                 "overflow", GTK_OVERFLOW_HIDDEN, "tab-width", 4, "left-margin", 6, NULL);
    gtk_widget_add_css_class(GTK_WIDGET(self), "view-source");
    self->margin = gtk_source_gutter_renderer_text_new();
    g_object_set(self->margin, "xalign", 1.0, "yalign", 0.5, "xpad", MARGIN_PADDING / 2, NULL);
    g_signal_connect_swapped(self->margin, "query-data", G_CALLBACK(on_query_margin), self);
    gtk_source_gutter_insert(
        gtk_source_view_get_gutter(GTK_SOURCE_VIEW(self), GTK_TEXT_WINDOW_LEFT), self->margin,
        GTK_SOURCE_VIEW_GUTTER_POSITION_LINES - 1);
    GtkGesture *clicks = gtk_gesture_click_new();
    gtk_event_controller_set_propagation_phase(GTK_EVENT_CONTROLLER(clicks), GTK_PHASE_CAPTURE);
    g_signal_connect_swapped(clicks, "pressed", G_CALLBACK(on_pressed), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(clicks));
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(follow_style), self, G_CONNECT_SWAPPED);
}

static void tt_source_text_class_init(TtSourceTextClass *class) {
    G_OBJECT_CLASS(class)->constructed = constructed;
    G_OBJECT_CLASS(class)->dispose = dispose;
    GTK_WIDGET_CLASS(class)->query_tooltip = query_tooltip;
    GTK_WIDGET_CLASS(class)->size_allocate = size_allocate;
    GTK_TEXT_VIEW_CLASS(class)->snapshot_layer = snapshot_layer;
    g_signal_new("loaded", TT_TYPE_SOURCE_TEXT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                 1, G_TYPE_STRING);
    g_signal_new("line-selected", TT_TYPE_SOURCE_TEXT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, 0);
    g_signal_new("line-activated", TT_TYPE_SOURCE_TEXT, G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, 0,
                 NULL, NULL, NULL, G_TYPE_NONE, 0);
    gtk_widget_class_add_binding_signal(GTK_WIDGET_CLASS(class), GDK_KEY_Return, 0,
                                        "line-activated", NULL);
}

static void tt_source_text_init(TtSourceText *self) {}
