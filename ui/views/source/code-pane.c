#include "ui/views/source/code-pane.h"

#include "ui/presentation/describe.h"
#include "ui/views/source/source-text.h"
#include "ui/widgets/pane.h"

#include <glib/gi18n.h>

// What a worker makes for one function.
typedef struct {
    TtSession *session;
    TtId function;
    // The answer.
    TtCodeListing *listing;
    GString *text;
    GArray *rows; // The listing's row (guint) on each line of the text; G_MAXUINT for a heading.
    TtSourceLines *lines;
    char *failure;
} Code;

struct _TtCodePane {
    TtView parent;
    // Children.
    TtPane *pane;
    TtSourceText *text;
    // Owned.
    GCancellable *job;
    Code *code;
    char *marked_file;

    guint marked_line;
    gboolean keep; // The cursor keeps its place.
};

G_DEFINE_FINAL_TYPE(TtCodePane, tt_code_pane, TT_TYPE_VIEW)

static void free_code(gpointer data) {
    g_autofree Code *code = data;
    tt_session_unref(code->session);
    g_clear_pointer(&code->listing, tt_code_listing_free);
    g_clear_pointer(&code->rows, g_array_unref);
    g_clear_pointer(&code->lines, tt_source_lines_free);
    if (code->text)
        g_string_free(code->text, TRUE);
    g_free(code->failure);
}

// Takes `text`, which may hold any bytes of a symbol.
static void add_line(Code *code, guint row, char *text) {
    g_autofree char *taken = g_strdelimit(text, "\r\n", ' ');
    g_autofree char *valid = g_utf8_make_valid(taken, -1);
    g_string_append_printf(code->text, "%s%s", code->rows->len ? "\n" : "", valid);
    g_array_append_val(code->rows, row);
}

static void add_instruction(Code *code, guint index, const char *arrow) {
    const TtCodeRow *row = tt_code_listing_row(code->listing, index);
    g_autofree char *callee = row->target || row->callee == TT_NO_ID
                                  ? g_strdup(row->target)
                                  : tt_describe_name(code->session, row->callee);
    add_line(code, index,
             g_strdup_printf("%" G_GINT64_MODIFIER "x %s %s%s%s", row->address, arrow, row->text,
                             callee ? "  → " : "", callee ? callee : ""));
    TtSourceLine line = {code->rows->len, .calls = row->calls, .time = row->tree, .func = row->func,
                         .tree = row->tree};
    if (row->tree > 0 || row->calls > 0)
        g_array_append_val(code->lines->lines, line);
}

static gpointer make_code(gpointer input, GCancellable *cancellable, GError **error) {
    const Code *request = input;
    Code *code = g_new(Code, 1);
    *code = (Code){tt_session_ref(request->session), .function = request->function};
    g_autoptr(GError) failure = NULL;
    TtModuleSearch search = {.download = &(TtDownload){.cancellable = cancellable}};
    code->listing = tt_code_listing_new(code->session, code->function, &search, &failure);
    if (!code->listing) {
        code->failure = g_strdup(failure->message);
        return code;
    }
    code->text = g_string_new(NULL);
    code->rows = g_array_new(FALSE, FALSE, sizeof(guint));
    code->lines = tt_source_lines_new_empty(code->session);
    g_auto(GStrv) arrows = tt_code_listing_draw_arrows(code->listing);
    for (guint i = 0; i < code->listing->rows->len; i++) {
        const char *heading = tt_code_listing_row(code->listing, i)->heading;
        if (heading)
            add_line(code, G_MAXUINT, g_strconcat(heading, ":", NULL));
        add_instruction(code, i, arrows[i]);
    }
    tt_source_lines_rank(code->lines);
    return code;
}

static const TtCodeRow *row_on(TtCodePane *self, guint line) {
    const GArray *rows = self->code ? self->code->rows : NULL;
    guint row = rows && line - 1 < rows->len ? g_array_index(rows, guint, line - 1) : G_MAXUINT;
    return row == G_MAXUINT ? NULL : tt_code_listing_row(self->code->listing, row);
}

const TtCodeRow *tt_code_pane_get_row(TtCodePane *self) {
    return row_on(self, tt_source_text_get_line(self->text));
}

static void apply_marks(TtCodePane *self, gboolean reveal) {
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(guint));
    guint hottest = 0, count = self->code && self->code->rows ? self->code->rows->len : 0;
    for (guint line = 1; self->marked_file && line <= count; line++) {
        const TtCodeRow *row = row_on(self, line);
        if (!row || !tt_code_row_is_of(row, self->marked_file, self->marked_line))
            continue;
        g_array_append_val(marks, line);
        hottest = !hottest || row->tree > row_on(self, hottest)->tree ? line : hottest;
    }
    tt_source_text_set_marks(self->text, marks);
    if (reveal && hottest)
        tt_source_text_go_to(self->text, hottest);
}

void tt_code_pane_mark(TtCodePane *self, const char *file, guint line, gboolean reveal) {
    g_free(self->marked_file);
    self->marked_file = g_strdup(file);
    self->marked_line = line;
    apply_marks(self, reveal);
}

static void show_code(gpointer owner, gpointer result, const GError *error) {
    TtCodePane *self = owner;
    g_clear_pointer(&self->code, free_code);
    Code *code = self->code = result;
    if (!code->listing) {
        tt_pane_explain(self->pane, "application-x-executable-symbolic", _("No Machine Code"),
                        code->failure, NULL, NULL);
        return;
    }
    guint line = self->keep ? 0 : MAX(tt_source_lines_step(code->lines, 0, 1), 1);
    tt_pane_show_content(self->pane);
    tt_source_text_set_text(self->text, code->text->str);
    tt_source_text_set_lines(self->text, g_steal_pointer(&code->lines));
    tt_source_text_go_to(self->text, line);
    apply_marks(self, !self->keep);
    self->keep = TRUE;
}

static void update(TtView *view, TtChanges changes) {
    static const TtJob job = {make_code, show_code, free_code, free_code};
    TtCodePane *self = TT_CODE_PANE(view);
    TtState *state = tt_view_get_state(view);
    if (changes & (TT_CHANGE_SUBJECT | TT_CHANGE_SELECTION))
        self->keep = FALSE;
    if (!(changes & (TT_CHANGE_SESSION | TT_CHANGE_SELECTION)))
        return;
    if (tt_state_get_selection(state) == TT_NO_ID) {
        tt_job_cancel(&self->job);
        tt_pane_explain(self->pane, "application-x-executable-symbolic", _("No Machine Code"),
                        _("Select a function to see its instructions."), NULL, NULL);
        return;
    }
    Code request = {tt_session_ref(tt_state_get_session(state)),
                    .function = tt_state_get_selection(state)};
    tt_state_run(state, &job, g_memdup2(&request, sizeof request), self, &self->job);
}

static void on_line_selected(TtCodePane *self) {
    g_signal_emit_by_name(self, "place-selected");
}

void tt_code_pane_step(TtCodePane *self, int step) {
    tt_source_text_step(self->text, step);
}

static void on_line_activated(TtCodePane *self) {
    const TtCodeRow *row = tt_code_pane_get_row(self);
    TtState *state = tt_view_get_state(TT_VIEW(self));
    if (row && row->callee != TT_NO_ID)
        tt_state_select(state, tt_state_follow(state, self->code->session, row->callee));
    for (guint i = 0; row && row->jump_row != G_MAXUINT && i < self->code->rows->len; i++)
        if (g_array_index(self->code->rows, guint, i) == row->jump_row) {
            tt_source_text_go_to(self->text, i + 1);
            on_line_selected(self);
        }
}

static void dispose(GObject *object) {
    TtCodePane *self = TT_CODE_PANE(object);
    tt_job_cancel(&self->job);
    g_clear_pointer(&self->code, free_code);
    g_clear_pointer(&self->marked_file, g_free);
    G_OBJECT_CLASS(tt_code_pane_parent_class)->dispose(object);
}

static void tt_code_pane_class_init(TtCodePaneClass *class) {
    G_OBJECT_CLASS(class)->dispose = dispose;
    TT_VIEW_CLASS(class)->update = update;
    g_signal_new("place-selected", TT_TYPE_CODE_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, 0);
}

static void tt_code_pane_init(TtCodePane *self) {
    self->text = g_object_new(TT_TYPE_SOURCE_TEXT, "name", "code-text", NULL);
    gtk_source_view_set_show_line_numbers(GTK_SOURCE_VIEW(self->text), FALSE);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->text), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   _("Machine code"), -1);
    self->pane =
        g_object_new(TT_TYPE_PANE, "content",
                     g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->text, NULL), NULL);
    adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->pane));
    g_signal_connect_swapped(self->text, "line-selected", G_CALLBACK(on_line_selected), self);
    g_signal_connect_swapped(self->text, "line-activated", G_CALLBACK(on_line_activated), self);
}
