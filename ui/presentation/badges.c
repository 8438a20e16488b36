#include "ui/presentation/badges.h"

#include <glib/gi18n.h>

enum { SPACING = 4, LINE_CHARACTERS = 60 };

const char *tt_badge_icon(const TtBadge *badge) {
    switch (badge->flag) {
    case TT_FUNCTION_ESTIMATED:
        return "ticktree-estimated-symbolic";
    case TT_FUNCTION_TOO_SHORT:
        return "ticktree-too-short-symbolic";
    case TT_FUNCTION_UNTIMED:
        return "ticktree-untimed-symbolic";
    case TT_FUNCTION_INLINED:
        return "ticktree-inlined-symbolic";
    case TT_FUNCTION_LIBRARY:
        return "ticktree-library-symbolic";
    default:
        return "dialog-warning-symbolic";
    }
}

const TtBadge *tt_badges_next(guint32 flags, const TtBadge *last) {
    gsize count;
    const TtBadge *badges = tt_diagnostics_badges(&count);
    for (const TtBadge *badge = last ? last + 1 : badges; badge < badges + count; badge++)
        if (flags & badge->flag)
            return badge;
    return NULL;
}

static GtkWidget *new_entry(const TtBadge *badge, GtkWidget *label) {
    GtkWidget *entry = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, SPACING);
    gtk_box_append(GTK_BOX(entry), g_object_new(GTK_TYPE_IMAGE, "icon-name", tt_badge_icon(badge),
                                                "pixel-size", TT_BADGE_ICON_SIZE, "accessible-role",
                                                GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL));
    gtk_box_append(GTK_BOX(entry), label);
    return entry;
}

GtkWidget *tt_badges_new_row(guint32 flags) {
    GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 2 * SPACING);
    for (const TtBadge *badge = NULL; (badge = tt_badges_next(flags, badge));) {
        GtkWidget *entry = new_entry(badge, g_object_new(GTK_TYPE_LABEL, "label", _(badge->label),
                                                         "ellipsize", PANGO_ELLIPSIZE_END, NULL));
        gtk_widget_set_tooltip_text(entry, _(badge->explanation));
        gtk_box_append(GTK_BOX(row), entry);
    }
    return row;
}

static GtkWidget *new_paragraph(const char *text) {
    return g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.F, "wrap", TRUE, "wrap-mode",
                        PANGO_WRAP_WORD_CHAR, "max-width-chars", LINE_CHARACTERS, NULL);
}

GtkWidget *tt_badges_new_legend(const char *heading, guint32 flags) {
    GtkWidget *legend = gtk_box_new(GTK_ORIENTATION_VERTICAL, SPACING);
    gtk_box_append(GTK_BOX(legend), new_paragraph(heading));
    for (const TtBadge *badge = NULL; (badge = tt_badges_next(flags, badge));)
        gtk_box_append(GTK_BOX(legend), new_entry(badge, new_paragraph(_(badge->explanation))));
    return legend;
}
