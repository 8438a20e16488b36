#include "ui/table/cell.h"

#include "data/model/search.h"
#include "ui/canvas/palette.h"
#include "ui/presentation/badges.h"
#include "ui/presentation/elide.h"
#include "ui/table/table-private.h"

#include <glib/gi18n.h>

enum {
    PADDING = TT_CELL_PADDING,
    GAP = TT_CELL_GAP,
    ICON = 16,
    MARK_GAP = 3,
    INDENT = 12,
    MAX_CHARACTERS = 400,
    MAX_TOOLTIP = 2000
};

struct _TtTableCell {
    GtkWidget parent;
    TtTable *table;
    GHashTable *siblings; // The table's set of cells.
    GtkListItem *item;    // Weak: an event in progress keeps a cell after its row has gone.
    guint column;
    gboolean drawn, cut;
    TtExpander expander;
    int expander_x;
};

G_DEFINE_FINAL_TYPE(TtTableCell, tt_table_cell, GTK_TYPE_WIDGET)

GtkWidget *tt_table_cell_new(TtTable *table, GtkListItem *item, guint column) {
    TtTableCell *self = g_object_new(TT_TYPE_TABLE_CELL, "has-tooltip", TRUE, NULL);
    self->table = table;
    self->siblings = g_hash_table_ref(table->cells);
    g_hash_table_add(self->siblings, self);
    g_set_weak_pointer(&self->item, item);
    self->column = column;
    return GTK_WIDGET(self);
}

guint tt_table_cell_get_position(TtTableCell *self) {
    return self->item ? gtk_list_item_get_position(self->item) : TT_NO_ID;
}

void tt_table_cell_invalidate(TtTableCell *self) {
    if (self->drawn)
        gtk_accessible_reset_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL);
    self->drawn = FALSE;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

void tt_table_cell_expose(TtTableCell *self) {
    if (!self->drawn)
        gtk_widget_queue_draw(GTK_WIDGET(self));
}

TtExpander tt_table_cell_expander_at(TtTableCell *self, double x) {
    gboolean inside = x >= self->expander_x - PADDING && x < self->expander_x + ICON + GAP;
    return inside ? self->expander : TT_EXPANDER_NONE;
}

static gboolean fill(TtTableCell *self, TtCell *cell) {
    const TtRowOrder *order = self->table->order;
    guint row = tt_row_order_row(order, tt_table_cell_get_position(self));
    if (row != TT_NO_ID)
        order->rows->spec->cell(order->rows->data, row, self->column, cell);
    return row != TT_NO_ID;
}

static gboolean is_in_sight(TtTableCell *self) {
    graphene_rect_t bounds;
    GtkWidget *table = GTK_WIDGET(self->table);
    return gtk_widget_compute_bounds(GTK_WIDGET(self), table, &bounds) &&
           bounds.origin.y + bounds.size.height > 0 &&
           bounds.origin.y < (float)gtk_widget_get_height(table);
}

static PangoLayout *lay_out(GtkWidget *widget, const char *text, int *width) {
    g_autofree char *shown = tt_elide_text(text ? text : "", MAX_CHARACTERS);
    PangoLayout *layout = gtk_widget_create_pango_layout(widget, shown);
    pango_layout_set_single_paragraph_mode(layout, TRUE);
    pango_layout_get_pixel_size(layout, width, NULL);
    return layout;
}

static GdkRGBA color_of(GtkWidget *widget, TtTone tone) {
    GtkStyleContext *style = gtk_widget_get_style_context(widget);
    GdkRGBA color;
    gtk_style_context_get_color(style, &color);
    if (tone == TT_TONE_GOOD || tone == TT_TONE_BAD) {
        TtPalette palette = tt_palette_for_widget(widget);
        color = tt_palette_change_text(&palette, tone == TT_TONE_BAD);
    }
    if (tone == TT_TONE_DIM)
        color.alpha *=
            adw_style_manager_get_high_contrast(adw_style_manager_get_default()) ? .9F : .68F;
    return color;
}

static void draw_text(GtkWidget *widget, GtkSnapshot *snapshot, PangoLayout *layout, int x,
                      TtTone tone) {
    GdkRGBA color = color_of(widget, tone);
    int height;
    pango_layout_get_pixel_size(layout, NULL, &height);
    int y = (gtk_widget_get_height(widget) - height) / 2;
    gtk_snapshot_save(snapshot);
    gtk_snapshot_translate(snapshot, &GRAPHENE_POINT_INIT((float)x, (float)y));
    gtk_snapshot_append_layout(snapshot, layout, &color);
    gtk_snapshot_restore(snapshot);
}

static void draw_bar(GtkWidget *widget, GtkSnapshot *snapshot, const TtCell *cell) {
    GdkRGBA color = color_of(widget, cell->tone);
    if (cell->tone != TT_TONE_GOOD && cell->tone != TT_TONE_BAD)
        gtk_style_context_lookup_color(gtk_widget_get_style_context(widget), "accent_bg_color",
                                       &color);
    color.alpha = .3F;
    float width = (float)(MIN(cell->bar, 1) * (gtk_widget_get_width(widget) - PADDING));
    float height = (float)gtk_widget_get_height(widget) - PADDING;
    gtk_snapshot_append_color(snapshot, &color,
                              &GRAPHENE_RECT_INIT(PADDING / 2.F, PADDING / 2.F, width, height));
}

static void draw_icon(GtkWidget *widget, GtkSnapshot *snapshot, const char *name, int x, int size,
                      TtTone tone) {
    g_autoptr(GtkIconPaintable) icon = gtk_icon_theme_lookup_icon(
        gtk_icon_theme_get_for_display(gtk_widget_get_display(widget)), name, NULL, size,
        gtk_widget_get_scale_factor(widget), GTK_TEXT_DIR_LTR, 0);
    GdkRGBA color = color_of(widget, tone);
    int y = (gtk_widget_get_height(widget) - size) / 2;
    gtk_snapshot_save(snapshot);
    gtk_snapshot_translate(snapshot, &GRAPHENE_POINT_INIT((float)x, (float)y));
    gtk_symbolic_paintable_snapshot_symbolic(GTK_SYMBOLIC_PAINTABLE(icon), snapshot, size, size,
                                             &color, 1);
    gtk_snapshot_restore(snapshot);
}

// Returns where the text starts. Deep rows start again from the left, behind their depth.
static int draw_indent(TtTableCell *self, GtkSnapshot *snapshot, guint depth) {
    GtkWidget *widget = GTK_WIDGET(self);
    guint levels = MAX(gtk_widget_get_width(widget) * 2 / 5 / INDENT, 6), lead = 3;
    guint level = depth < levels ? depth : lead + (depth - levels) % (levels - lead);
    self->expander_x = PADDING + (int)level * INDENT;
    if (depth >= levels) {
        int width;
        g_autofree char *number = g_strdup_printf("%u", depth + 1);
        g_autoptr(PangoLayout) layout = lay_out(widget, number, &width);
        draw_text(widget, snapshot, layout, PADDING, TT_TONE_DIM);
        self->expander_x = MAX(self->expander_x, PADDING + width);
    }
    if (self->expander != TT_EXPANDER_LEAF)
        draw_icon(widget, snapshot,
                  self->expander == TT_EXPANDER_OPEN ? "pan-down-symbolic" : "pan-end-symbolic",
                  self->expander_x, ICON, TT_TONE_PLAIN);
    return self->expander_x + ICON + GAP / 2;
}

// Returns their width, with the gap before them. Without a snapshot it only measures.
static int draw_marks(GtkWidget *widget, GtkSnapshot *snapshot, guint32 flags, int left,
                      gboolean worded) {
    int x = left;
    for (const TtBadge *mark = NULL; (mark = tt_badges_next(flags, mark));) {
        x += worded || x == left ? GAP : MARK_GAP;
        if (snapshot)
            draw_icon(widget, snapshot, tt_badge_icon(mark), x, TT_BADGE_ICON_SIZE, TT_TONE_DIM);
        x += TT_BADGE_ICON_SIZE;
        // Most frequent functions are estimated, and ≈ says so well enough.
        if (!worded || mark->flag == TT_FUNCTION_ESTIMATED)
            continue;
        int width;
        g_autoptr(PangoLayout) word = lay_out(widget, _(mark->label), &width);
        if (snapshot)
            draw_text(widget, snapshot, word, x + MARK_GAP, TT_TONE_DIM);
        x += MARK_GAP + width;
    }
    return x - left;
}

// A name whose short form hides what was sought is shown as fully as there is room for.
static int fit_name(TtTableCell *self, PangoLayout *text, const TtCell *cell, int room) {
    const char *search = self->table->order->search;
    gboolean hides = *search && cell->session && !tt_search_text_matches(cell->text, search);
    int width;
    if (cell->session && (self->cut || hides)) {
        g_autofree char *label =
            tt_elide_function(text, tt_labels_of(cell->session), cell->function,
                              hides ? TT_LABEL_FULL : TT_LABEL_BRIEF, room);
        pango_layout_set_text(text, label ? label : cell->text, -1);
    }
    if (*search && (cell->session || self->column == 0)) {
        TtPalette palette = tt_palette_for_widget(GTK_WIDGET(self));
        GdkRGBA match = tt_palette_match(&palette);
        tt_elide_mark(text, search,
                      (PangoColor){(guint16)(match.red * G_MAXUINT16),
                                   (guint16)(match.green * G_MAXUINT16),
                                   (guint16)(match.blue * G_MAXUINT16)});
    }
    pango_layout_get_pixel_size(text, &width, NULL);
    return width > room ? tt_elide_name(text, room) : width;
}

// Marks give up their words before a name is cut. The name gives way to their icons.
static void draw_name(TtTableCell *self, GtkSnapshot *snapshot, const TtCell *cell, int left) {
    GtkWidget *widget = GTK_WIDGET(self);
    int width, room = MAX(gtk_widget_get_width(widget) - PADDING - left, 0);
    g_autoptr(PangoLayout) text = lay_out(widget, cell->text, &width);
    gboolean worded = width + draw_marks(widget, NULL, cell->marks, 0, TRUE) <= room;
    int marks_width = draw_marks(widget, NULL, cell->marks, 0, worded);
    gboolean marked = width + marks_width <= room || marks_width < room / 2;
    room -= marked ? marks_width : 0;
    self->cut = width > room;
    width = fit_name(self, text, cell, room);
    draw_text(widget, snapshot, text, left, cell->tone);
    if (marked)
        draw_marks(widget, snapshot, cell->marks, left + width, worded);
}

// The figures of a column have their notes all or none.
static void draw_figure(TtTableCell *self, GtkSnapshot *snapshot, const TtCell *cell) {
    GtkWidget *widget = GTK_WIDGET(self);
    int right = gtk_widget_get_width(widget) - PADDING, room = MAX(right - PADDING, 0);
    int width, note_width;
    g_autoptr(PangoLayout) text = lay_out(widget, cell->text, &width);
    g_autoptr(PangoLayout) note = lay_out(widget, cell->note, &note_width);
    tt_table_make_room(self->table, self->column, width, note_width);
    const TtWidths *widths = &self->table->widths[self->column];
    if (cell->note && width + GAP + note_width <= room && widths->with_note <= widths->set)
        draw_text(widget, snapshot, note, PADDING, TT_TONE_DIM);
    self->cut = width > room;
    if (self->cut) {
        pango_layout_set_ellipsize(text, PANGO_ELLIPSIZE_END);
        pango_layout_set_width(text, room * PANGO_SCALE);
        width = room;
    }
    draw_text(widget, snapshot, text, right - width, cell->tone);
}

static void describe(TtTableCell *self, const TtCell *cell) {
    g_autofree char *text = tt_elide_text(cell->text ? cell->text : "", MAX_CHARACTERS);
    g_autoptr(GString) label = g_string_new(text);
    if (cell->note)
        g_string_append_printf(label, " %s", cell->note);
    for (const TtBadge *mark = NULL; (mark = tt_badges_next(cell->marks, mark));)
        g_string_append_printf(label, " (%s)", _(mark->label));
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL, label->str,
                                   -1);
    if (cell->expander >= TT_EXPANDER_CLOSED)
        gtk_accessible_update_state(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_STATE_EXPANDED,
                                    cell->expander == TT_EXPANDER_OPEN, -1);
    else
        gtk_accessible_reset_state(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_STATE_EXPANDED);
}

static void draw(GtkWidget *widget, GtkSnapshot *snapshot) {
    TtTableCell *self = TT_TABLE_CELL(widget);
    g_auto(TtCell) cell = {0};
    self->drawn = is_in_sight(self) && fill(self, &cell);
    if (!self->drawn)
        return;
    self->expander = cell.expander;
    describe(self, &cell);
    if (cell.bar > 0)
        draw_bar(widget, snapshot, &cell);
    if (self->table->spec->columns[self->column].flags & TT_TABLE_COLUMN_TEXT)
        draw_name(self, snapshot, &cell,
                  cell.expander ? draw_indent(self, snapshot, cell.depth) : PADDING);
    else
        draw_figure(self, snapshot, &cell);
}

static gboolean query_tooltip(GtkWidget *widget, int x, int y, gboolean keyboard,
                              GtkTooltip *tooltip) {
    TtTableCell *self = TT_TABLE_CELL(widget);
    g_auto(TtCell) cell = {0};
    if (!fill(self, &cell) || !(cell.tooltip || (self->cut && cell.text)))
        return FALSE;
    g_autofree char *text = tt_elide_text(cell.tooltip ? cell.tooltip : cell.text, MAX_TOOLTIP);
    if (tt_badges_next(cell.marks, NULL))
        gtk_tooltip_set_custom(tooltip, tt_badges_new_legend(text, cell.marks));
    else
        gtk_tooltip_set_text(tooltip, text);
    return TRUE;
}

static void dispose(GObject *object) {
    TtTableCell *self = TT_TABLE_CELL(object);
    g_clear_weak_pointer(&self->item);
    if (self->siblings)
        g_hash_table_remove(self->siblings, self);
    g_clear_pointer(&self->siblings, g_hash_table_unref);
    G_OBJECT_CLASS(tt_table_cell_parent_class)->dispose(object);
}

static void tt_table_cell_class_init(TtTableCellClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    widget_class->snapshot = draw;
    widget_class->query_tooltip = query_tooltip;
    gtk_widget_class_set_css_name(widget_class, "tablecell");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_LABEL);
}

static void tt_table_cell_init(TtTableCell *self) {}
