#include "ui/views/overview/findings-list.h"

#include "data/analysis/findings/findings.h"
#include "data/model/events.h"
#include "ui/widgets/controls.h"

#include <glib/gi18n.h>

// Rows are reused, so that a live update keeps the focus.
typedef struct {
    GtkWidget *row, *text, *detail, *link;
} Row;

struct _TtFindingsList {
    AdwBin parent;
    GtkListBox *list;
    TtState *state; // Borrowed.
    TtSession *session;
    GArray *findings, *rows;
};

static const struct {
    const char *view, *title;
} evidence[] = {
    [TT_EVIDENCE_CALLERS] = {"callers", N_("Callers")},
    [TT_EVIDENCE_SOURCE] = {"source", N_("Source")},
    [TT_EVIDENCE_DURATIONS] = {"calls", N_("Durations")},
    [TT_EVIDENCE_TREE] = {"tree", N_("Tree")},
    [TT_EVIDENCE_WAITS] = {"waits", N_("Waits")},
};

G_DEFINE_FINAL_TYPE(TtFindingsList, tt_findings_list, ADW_TYPE_BIN)

static void on_activated(TtFindingsList *self, GtkListBoxRow *row) {
    const TtFinding *finding =
        &g_array_index(self->findings, TtFinding, gtk_list_box_row_get_index(row));
    g_autoptr(GArray) lasting = g_array_ref(self->findings);
    g_autoptr(TtSession) session = tt_session_ref(self->session);
    if (finding->kind == TT_FINDING_HEAP)
        tt_state_set_event(self->state, tt_event_info(finding->event)->name);
    gboolean in_source = finding->evidence == TT_EVIDENCE_SOURCE;
    TtId function = tt_state_follow(self->state, session,
                                    in_source && finding->caller != TT_NO_ID ? finding->caller
                                                                             : finding->function);
    if (in_source && function != TT_NO_ID) {
        tt_state_show_source(self->state, function, finding->file, finding->line);
        return;
    }
    tt_state_select(self->state, function);
    tt_state_show_view(self->state, evidence[finding->evidence].view);
}

static void append_row(TtFindingsList *self) {
    Row row = {.text = tt_controls_paragraph(NULL),
               .detail = tt_controls_paragraph(NULL),
               .link = tt_controls_label(NULL, "accent")};
    gtk_widget_add_css_class(row.text, "heading");
    gtk_widget_add_css_class(row.detail, "subtitle");
    GtkWidget *words =
        tt_controls_box(GTK_ORIENTATION_VERTICAL, 2, NULL, row.text, row.detail, NULL);
    row.row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child",
                           tt_controls_box(GTK_ORIENTATION_HORIZONTAL, 8, NULL, words, row.link,
                                           gtk_image_new_from_icon_name("go-next-symbolic"), NULL),
                           NULL);
    gtk_list_box_append(self->list, row.row);
    g_array_append_val(self->rows, row);
}

void tt_findings_list_show(TtFindingsList *self, TtState *state, const TtSession *session,
                           GArray *findings) {
    g_autoptr(TtSession) old_session = self->session;
    g_autoptr(GArray) old_findings = self->findings;
    self->state = state;
    self->session = tt_session_ref(session);
    self->findings = g_array_ref(findings);
    while (self->rows->len < findings->len)
        append_row(self);
    for (guint i = 0; i < self->rows->len; i++) {
        const Row *row = &g_array_index(self->rows, Row, i);
        if (i >= findings->len) {
            gtk_list_box_remove(self->list, row->row);
            continue;
        }
        const TtFinding *finding = &g_array_index(findings, TtFinding, i);
        gtk_label_set_text(GTK_LABEL(row->text), finding->text);
        g_object_set(row->detail, "label", finding->detail, "visible", finding->detail != NULL,
                     NULL);
        gtk_label_set_text(GTK_LABEL(row->link), _(evidence[finding->evidence].title));
        g_autofree char *label = g_strjoin(" ", finding->text, finding->detail, NULL);
        tt_controls_name(row->row, NULL, label);
    }
    g_array_set_size(self->rows, findings->len);
    gtk_widget_set_visible(GTK_WIDGET(self), findings->len > 0);
}

static void finalize(GObject *object) {
    TtFindingsList *self = TT_FINDINGS_LIST(object);
    g_clear_pointer(&self->findings, g_array_unref);
    g_clear_pointer(&self->session, tt_session_unref);
    g_array_unref(self->rows);
    G_OBJECT_CLASS(tt_findings_list_parent_class)->finalize(object);
}

static void tt_findings_list_class_init(TtFindingsListClass *class) {
    G_OBJECT_CLASS(class)->finalize = finalize;
}

static void tt_findings_list_init(TtFindingsList *self) {
    self->rows = g_array_new(FALSE, FALSE, sizeof(Row));
    self->list =
        g_object_new(GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, "css-classes",
                     (const char *[]){"boxed-list", "overview-notes", NULL}, NULL);
    g_signal_connect_swapped(self->list, "row-activated", G_CALLBACK(on_activated), self);
    adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->list));
}
