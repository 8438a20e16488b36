#include "ui/recording/terminal.h"

#include "ui/recording/pty.h"

#include <adwaita.h>
#include <glib/gi18n.h>

enum { SCROLLBACK_LINES = 10000 };

// It cancels a control sequence whose end was dropped, and resets the colours.
#define RESYNCHRONISE "\030\033[m"

struct _TtTerminal {
    VteTerminal parent;
    TtPty *pty;
};

G_DEFINE_FINAL_TYPE(TtTerminal, tt_terminal, VTE_TYPE_TERMINAL)

static void show_output(gpointer self, const char *bytes, gsize size, gboolean skipped) {
    if (skipped) {
        g_autofree char *notice =
            g_strdup_printf(RESYNCHRONISE "\r\n[%s]\r\n", _("Some output was skipped"));
        vte_terminal_feed(self, notice, -1);
    }
    vte_terminal_feed(self, bytes, (gssize)size);
    g_signal_emit_by_name(self, "output");
}

static void share_size(TtTerminal *self) {
    tt_pty_set_size(self->pty, (int)vte_terminal_get_row_count(VTE_TERMINAL(self)),
                    (int)vte_terminal_get_column_count(VTE_TERMINAL(self)));
}

static void on_commit(TtTerminal *self, const char *bytes, guint size) {
    if (self->pty)
        tt_pty_write(self->pty, bytes, size);
}

const char *tt_terminal_open(TtTerminal *self, GError **error) {
    g_return_val_if_fail(!self->pty, NULL);
    self->pty = tt_pty_new(SCROLLBACK_LINES, show_output, self, error);
    if (!self->pty)
        return NULL;
    share_size(self);
    return tt_pty_get_device(self->pty);
}

static void size_allocate(GtkWidget *widget, int width, int height, int baseline) {
    GTK_WIDGET_CLASS(tt_terminal_parent_class)->size_allocate(widget, width, height, baseline);
    if (TT_TERMINAL(widget)->pty)
        share_size(TT_TERMINAL(widget));
}

static void follow_style(VteTerminal *self) {
    gboolean dark = adw_style_manager_get_dark(adw_style_manager_get_default());
    GdkRGBA black = {.12F, .12F, .12F, 1}, white = {1, 1, 1, 1};
    vte_terminal_set_colors(self, dark ? &white : &black, dark ? &black : &white, NULL, 0);
}

static void constructed(GObject *object) {
    VteTerminal *self = VTE_TERMINAL(object);
    G_OBJECT_CLASS(tt_terminal_parent_class)->constructed(object);
    vte_terminal_set_scrollback_lines(self, SCROLLBACK_LINES);
    vte_terminal_set_audible_bell(self, FALSE);
    // The kernel's erase character, which VTE cannot look up without the pseudo-terminal.
    vte_terminal_set_backspace_binding(self, VTE_ERASE_ASCII_DELETE);
    follow_style(self);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(follow_style), self, G_CONNECT_SWAPPED);
    g_signal_connect(self, "commit", G_CALLBACK(on_commit), NULL);
}

static void dispose(GObject *object) {
    g_clear_pointer(&TT_TERMINAL(object)->pty, tt_pty_free);
    G_OBJECT_CLASS(tt_terminal_parent_class)->dispose(object);
}

static void tt_terminal_class_init(TtTerminalClass *class) {
    G_OBJECT_CLASS(class)->constructed = constructed;
    G_OBJECT_CLASS(class)->dispose = dispose;
    GTK_WIDGET_CLASS(class)->size_allocate = size_allocate;
    g_signal_new("output", TT_TYPE_TERMINAL, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                 0);
}

static void tt_terminal_init(TtTerminal *self) {}
