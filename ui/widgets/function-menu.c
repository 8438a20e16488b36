// The context menu of a function, the same in every view.
#include "ui/widgets/view.h"

#include <glib/gi18n.h>

// The menu may stay open while a live session moves on.
typedef struct {
    TtState *state;
    TtSession *session;
    TtId function;
    GdkClipboard *clipboard;
} Subject;

static void free_subject(gpointer data) {
    g_autofree Subject *subject = data;
    g_object_unref(subject->state);
    tt_session_unref(subject->session);
}

static void on_show(GSimpleAction *action, GVariant *view, gpointer data) {
    Subject *subject = data;
    tt_state_select(subject->state,
                    tt_state_follow(subject->state, subject->session, subject->function));
    tt_state_show_view(subject->state, g_variant_get_string(view, NULL));
}

static void on_filter(GSimpleAction *action, GVariant *parameter, gpointer data) {
    Subject *subject = data;
    TtFilterKind kind = g_variant_get_int32(parameter);
    TtId id = subject->function;
    if (kind == TT_FILTER_BY_FOLD_MODULE)
        id = tt_session_function(subject->session, id)->module;
    tt_state_add_filter(subject->state, kind, subject->session, id);
}

static void on_copy(GSimpleAction *action, GVariant *wants_symbol, gpointer data) {
    Subject *subject = data;
    const TtFunction *function = tt_session_function(subject->session, subject->function);
    g_autofree char *text = g_utf8_make_valid(
        g_variant_get_boolean(wants_symbol) ? function->symbol : function->name, -1);
    gdk_clipboard_set_text(subject->clipboard, text);
}

static void append_filter(GMenu *menu, const char *label, TtFilterKind kind) {
    g_autofree char *action = g_strdup_printf("function.filter(%d)", kind);
    g_menu_append(menu, label, action);
}

static void append_items(GMenu *menu, const TtSession *session, TtId id) {
    const TtFunction *function = tt_session_function(session, id);
    g_autoptr(GMenu) views = g_menu_new();
    g_menu_append(views, _("Show Ca_llers"), "function.show::callers");
    g_menu_append(views, _("Show in Call _Graph"), "function.show::graph");
    if (function->file || tt_session_sites(session, id).count > 0)
        g_menu_append(views, _("Show _Source"), "function.show::source");
    g_menu_append_section(menu, NULL, G_MENU_MODEL(views));

    g_autoptr(GMenu) filter = g_menu_new();
    append_filter(filter, _("_Focus on Subtree"), TT_FILTER_BY_FOCUS);
    append_filter(filter, _("Fold _Into Callers"), TT_FILTER_BY_FOLD);
    if (function->module != TT_NO_ID)
        append_filter(filter, _("Fold Its _Module Into Callers"), TT_FILTER_BY_FOLD_MODULE);
    g_menu_append_section(menu, NULL, G_MENU_MODEL(filter));

    g_autoptr(GMenu) copies = g_menu_new();
    g_menu_append(copies, _("Copy Full _Name"), "function.copy(false)");
    if (!g_str_equal(function->symbol, function->name))
        g_menu_append(copies, _("Copy S_ymbol"), "function.copy(true)");
    g_menu_append_section(menu, NULL, G_MENU_MODEL(copies));
}

static void insert_actions(GtkWidget *view, TtState *state, TtId function) {
    static const GActionEntry entries[] = {
        {.name = "show", .activate = on_show, .parameter_type = "s"},
        {.name = "filter", .activate = on_filter, .parameter_type = "i"},
        {.name = "copy", .activate = on_copy, .parameter_type = "b"},
    };
    Subject *subject = g_new(Subject, 1);
    *subject = (Subject){g_object_ref(state), tt_session_ref(tt_state_get_session(state)), function,
                         gtk_widget_get_clipboard(view)};
    g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(actions), entries, G_N_ELEMENTS(entries), subject);
    g_object_set_data_full(G_OBJECT(actions), "subject", subject, free_subject);
    gtk_widget_insert_action_group(view, "function", G_ACTION_GROUP(actions));
}

void tt_view_popup_function_menu(GtkWidget *widget, TtState *state, TtId function, double x,
                                 double y, GMenuModel *extra) {
    g_autoptr(GMenu) menu = g_menu_new();
    if (function != TT_NO_ID) {
        append_items(menu, tt_state_get_session(state), function);
        insert_actions(gtk_widget_get_ancestor(widget, TT_TYPE_VIEW), state, function);
    }
    if (extra)
        g_menu_append_section(menu, NULL, extra);
    tt_view_popup_menu(widget, G_MENU_MODEL(menu), x, y);
}
