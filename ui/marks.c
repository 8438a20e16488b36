#include "ui/marks.h"

#include <glib/gi18n.h>

enum { SPACING = 4, LINE_CHARACTERS = 60 };

const char *tt_mark_icon(const TtMark *mark) {
    switch (mark->flag) {
    case TT_FUNCTION_ESTIMATED:
        return "ticktree-estimated-symbolic";
    case TT_FUNCTION_TOO_SHORT:
        return "ticktree-too-short-symbolic";
    case TT_FUNCTION_UNTIMED:
        return "ticktree-untimed-symbolic";
    case TT_FUNCTION_LIBRARY:
        return "ticktree-library-symbolic";
    default:
        return "dialog-warning-symbolic";
    }
}

const TtMark *tt_marks_next(guint32 flags, const TtMark *last) {
    gsize count;
    const TtMark *marks = tt_trust_marks(&count);
    for (const TtMark *mark = last ? last + 1 : marks; mark < marks + count; mark++)
        if (flags & mark->flag)
            return mark;
    return NULL;
}

static GtkWidget *new_entry(const TtMark *mark, GtkWidget *label) {
    GtkWidget *entry = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, SPACING);
    gtk_box_append(GTK_BOX(entry), g_object_new(GTK_TYPE_IMAGE, "icon-name", tt_mark_icon(mark),
                                                "pixel-size", TT_MARK_ICON_SIZE, "accessible-role",
                                                GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL));
    gtk_box_append(GTK_BOX(entry), label);
    return entry;
}

GtkWidget *tt_marks_new_row(guint32 flags) {
    GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 2 * SPACING);
    for (const TtMark *mark = NULL; (mark = tt_marks_next(flags, mark));) {
        GtkWidget *entry = new_entry(mark, g_object_new(GTK_TYPE_LABEL, "label", _(mark->label),
                                                        "ellipsize", PANGO_ELLIPSIZE_END, NULL));
        gtk_widget_set_tooltip_text(entry, _(mark->explanation));
        gtk_box_append(GTK_BOX(row), entry);
    }
    return row;
}

static GtkWidget *new_paragraph(const char *text) {
    return g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.F, "wrap", TRUE, "wrap-mode",
                        PANGO_WRAP_WORD_CHAR, "max-width-chars", LINE_CHARACTERS, NULL);
}

GtkWidget *tt_marks_new_legend(const char *heading, guint32 flags) {
    GtkWidget *legend = gtk_box_new(GTK_ORIENTATION_VERTICAL, SPACING);
    gtk_box_append(GTK_BOX(legend), new_paragraph(heading));
    for (const TtMark *mark = NULL; (mark = tt_marks_next(flags, mark));)
        gtk_box_append(GTK_BOX(legend), new_entry(mark, new_paragraph(_(mark->explanation))));
    return legend;
}
