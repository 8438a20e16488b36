#include "ui/browser/filter-controls.h"

#include "ui/browser/filter-picker.h"

#include <glib/gi18n.h>

struct _TtRuleBar {
    TtView parent;
};

static const struct {
    const char *item, *rule;
} groupings[] = {
    [TT_GROUP_NONE] = {N_("_No Grouping"), NULL},
    [TT_GROUP_MODULE] = {N_("Group by M_odule"), N_("Grouped by module")},
    [TT_GROUP_FILE] = {N_("Group by F_ile"), N_("Grouped by file")},
    [TT_GROUP_NAMESPACE] = {N_("Group by Name_space"), N_("Grouped by namespace")},
};

G_DEFINE_FINAL_TYPE(TtRuleBar, tt_rule_bar, TT_TYPE_VIEW)

static void set_grouping(TtState *state, TtGrouping grouping) {
    TtFilter *filter = tt_filter_copy(tt_state_get_filter(state));
    filter->grouping = grouping;
    tt_state_set_filter(state, filter);
}

static TtState *state_around(gpointer widget) {
    return tt_view_get_state(TT_VIEW(gtk_widget_get_ancestor(widget, TT_TYPE_VIEW)));
}

static void on_group(GSimpleAction *action, GVariant *grouping, gpointer button) {
    set_grouping(state_around(button), g_variant_get_int32(grouping));
}

static void on_pick(GSimpleAction *action, GVariant *kind, gpointer button) {
    tt_picker_present(button, state_around(button), g_variant_get_int32(kind));
}

static void on_selected(GSimpleAction *action, GVariant *kind, gpointer button) {
    TtState *state = state_around(button);
    if (tt_state_get_selection(state) != TT_NO_ID)
        tt_state_add_filter(state, g_variant_get_int32(kind), tt_state_get_session(state),
                            tt_state_get_selection(state));
}

static void set_only_own(TtState *state, gboolean only_own) {
    TtFilter *filter = tt_filter_copy(tt_state_get_filter(state));
    filter->only_own = only_own;
    tt_state_set_filter(state, filter);
}

static void on_only_own(GSimpleAction *action, GVariant *value, gpointer button) {
    set_only_own(state_around(button), g_variant_get_boolean(value));
}

static void on_inlined(GSimpleAction *action, GVariant *value, gpointer button) {
    tt_state_set_inlining(state_around(button),
                          g_variant_get_boolean(value) ? TT_INLINING_OWN : TT_INLINING_NONE);
}

static void on_all_inlined(GSimpleAction *action, GVariant *value, gpointer button) {
    tt_state_set_inlining(state_around(button),
                          g_variant_get_boolean(value) ? TT_INLINING_ALL : TT_INLINING_OWN);
}

static void on_clear(GSimpleAction *action, GVariant *parameter, gpointer button) {
    tt_state_set_filter(state_around(button), tt_filter_new());
}

// An item without an action is greyed out.
static void append(GMenu *menu, const char *label, const char *action, int value, gboolean usable) {
    g_autofree char *detailed = g_strdup_printf("filter.%s(%d)", usable ? action : "none", value);
    g_menu_append(menu, label, detailed);
}

static GMenu *add_section(GMenu *menu) {
    g_autoptr(GMenu) section = g_menu_new();
    g_menu_append_section(menu, NULL, G_MENU_MODEL(section));
    return section;
}

static void append_switch(GMenu *menu, GActionMap *actions, const char *label, const char *name,
                          gboolean on, gboolean usable) {
    GSimpleAction *action = G_SIMPLE_ACTION(g_action_map_lookup_action(actions, name));
    g_autofree char *detailed = g_strconcat("filter.", name, NULL);
    g_simple_action_set_state(action, g_variant_new_boolean(on && usable));
    g_simple_action_set_enabled(action, usable);
    g_menu_append(menu, label, detailed);
}

static void add_switches(GMenu *section, GActionMap *actions, TtState *state) {
    const TtSession *whole = tt_state_get_whole(state);
    TtInlining inlining = tt_state_get_inlining(state);
    append_switch(section, actions, _("Only M_y Code"), "only-own",
                  tt_state_get_filter(state)->only_own, TRUE);
    append_switch(section, actions, _("Inlined F_unctions"), "inlined", inlining >= TT_INLINING_OWN,
                  tt_inlining_is_known(whole));
    append_switch(section, actions, _("Inlined Li_brary Code Too"), "all-inlined",
                  inlining == TT_INLINING_ALL, whole->inlined_calls->len > 0);
}

static void fill_menu(GtkMenuButton *button, gpointer actions) {
    TtState *state = state_around(button);
    const TtSession *whole = tt_state_get_whole(state);
    const TtFilter *filter = tt_state_get_filter(state);
    gboolean has_selection = tt_state_get_selection(state) != TT_NO_ID;
    g_autoptr(GMenu) menu = g_menu_new();

    add_switches(add_section(menu), actions, state);
    GMenu *section = add_section(menu);
    append(section, _("Filter by _Thread…"), "pick", TT_FILTER_BY_THREAD, whole->threads->len > 0);
    append(section, _("Filter by _Process…"), "pick", TT_FILTER_BY_PROCESS,
           whole->processes->len > 0);
    append(section, _("Filter by _Module…"), "pick", TT_FILTER_BY_MODULE, whole->modules->len > 0);
    section = add_section(menu);
    append(section, _("_Focus on Selected Function"), "selected", TT_FILTER_BY_FOCUS,
           has_selection);
    append(section, _("Fo_ld Selected Function"), "selected", TT_FILTER_BY_FOLD, has_selection);
    append(section, _("Fol_d a Module…"), "pick", TT_FILTER_BY_FOLD_MODULE,
           whole->modules->len > 0);
    section = add_section(menu);
    for (int grouping = 0; grouping < (int)G_N_ELEMENTS(groupings); grouping++)
        append(section, _(groupings[grouping].item), "group", grouping, TRUE);
    append(add_section(menu), _("Show _Everything"), "clear", 0, !tt_filter_is_empty(filter));

    g_simple_action_set_state(G_SIMPLE_ACTION(g_action_map_lookup_action(actions, "group")),
                              g_variant_new_int32(filter->grouping));
    gtk_menu_button_set_menu_model(button, G_MENU_MODEL(menu));
}

void tt_filter_menu_attach(GtkMenuButton *button) {
    static const GActionEntry entries[] = {
        {.name = "group", .activate = on_group, .parameter_type = "i", .state = "0"},
        {.name = "pick", .activate = on_pick, .parameter_type = "i"},
        {.name = "selected", .activate = on_selected, .parameter_type = "i"},
        {.name = "only-own", .state = "false", .change_state = on_only_own},
        {.name = "inlined", .state = "false", .change_state = on_inlined},
        {.name = "all-inlined", .state = "false", .change_state = on_all_inlined},
        {.name = "clear", .activate = on_clear, .parameter_type = "i"},
    };
    GSimpleActionGroup *actions = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(actions), entries, G_N_ELEMENTS(entries), button);
    gtk_widget_insert_action_group(GTK_WIDGET(button), "filter", G_ACTION_GROUP(actions));
    gtk_menu_button_set_create_popup_func(button, fill_menu, actions, g_object_unref);
}

enum { ONLY_OWN_RULE = G_MAXINT - 1 };

// The two indexes after those of the rules stand for the grouping and the range.
static void on_lift(GtkWidget *button, gpointer index) {
    TtState *state = state_around(button);
    TtFilter *filter = tt_filter_copy(tt_state_get_filter(state));
    if (GPOINTER_TO_UINT(index) < filter->rules->len)
        g_array_remove_index(filter->rules, GPOINTER_TO_UINT(index));
    else if (GPOINTER_TO_UINT(index) == ONLY_OWN_RULE)
        filter->only_own = FALSE;
    else if (GPOINTER_TO_UINT(index) == filter->rules->len)
        filter->grouping = TT_GROUP_NONE;
    else
        filter->range = TT_WHOLE_RUN;
    gtk_widget_set_sensitive(gtk_widget_get_parent(button), FALSE);
    tt_state_set_filter(state, filter);
}

static void add_rule(GtkBox *rules, const char *text, guint index) {
    GtkWidget *content = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
    gtk_box_append(GTK_BOX(content),
                   g_object_new(GTK_TYPE_LABEL, "label", text, "ellipsize", PANGO_ELLIPSIZE_MIDDLE,
                                "max-width-chars", 48, "single-line-mode", TRUE, NULL));
    gtk_box_append(GTK_BOX(content), gtk_image_new_from_icon_name("window-close-symbolic"));
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "child", content, "tooltip-text",
                                     _("Remove This Rule"), NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(button), GTK_ACCESSIBLE_PROPERTY_LABEL, text, -1);
    g_signal_connect(button, "clicked", G_CALLBACK(on_lift), GUINT_TO_POINTER(index));
    gtk_box_append(rules, button);
}

static void update(TtView *view, TtChanges changes) {
    const TtFilter *filter = tt_state_get_filter(tt_view_get_state(view));
    if (!(changes & TT_CHANGE_SUBJECT))
        return;
    if (tt_filter_is_empty(filter)) {
        adw_bin_set_child(ADW_BIN(view), NULL);
        return;
    }
    GtkBox *rules = g_object_new(GTK_TYPE_BOX, "spacing", 6, "name", "rules", NULL);
    gtk_widget_add_css_class(GTK_WIDGET(rules), "rules");
    if (tt_filter_has_range(filter)) {
        g_autofree char *text = tt_time_range_describe(filter->range);
        add_rule(rules, text, filter->rules->len + 1);
    }
    for (guint i = 0; i < filter->rules->len; i++) {
        g_autofree char *text =
            tt_filter_rule_describe(&g_array_index(filter->rules, TtFilterRule, i));
        add_rule(rules, text, i);
    }
    if (filter->only_own)
        add_rule(rules, _("Only my code"), ONLY_OWN_RULE);
    if (filter->grouping != TT_GROUP_NONE)
        add_rule(rules, _(groupings[filter->grouping].rule), filter->rules->len);
    adw_bin_set_child(ADW_BIN(view), g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", rules,
                                                  "vscrollbar-policy", GTK_POLICY_NEVER, NULL));
}

static void tt_rule_bar_class_init(TtRuleBarClass *class) {
    TT_VIEW_CLASS(class)->update = update;
}

static void tt_rule_bar_init(TtRuleBar *self) {}
