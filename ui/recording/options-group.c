#include "ui/recording/options-group.h"

#include "collector/host/clocks.h"
#include "ui/recording/launch.h"

#include <glib/gi18n.h>

struct _TtOptionsGroup {
    AdwPreferencesGroup parent;
    AdwComboRow *clock;
};

// Each is a field of a launch, and the id of its widget.
static const char *const keys[] = {
    "method",  "time-every-call", "library-calls",   "start-paused", "include",     "exclude",
    "symbols", "include-modules", "exclude-modules", "max-paths",    "sample-rate", "time",
    "memory",
};

G_DEFINE_FINAL_TYPE(TtOptionsGroup, tt_options_group, ADW_TYPE_PREFERENCES_GROUP)

static gpointer field(TtOptionsGroup *self, const char *key) {
    return gtk_widget_get_template_child(GTK_WIDGET(self), TT_TYPE_OPTIONS_GROUP, key);
}

static void load_field(gpointer widget, GVariant *launch, const char *key) {
    gboolean flag = g_str_equal(key, "library-calls");
    guint number = 0;
    g_variant_lookup(launch, key, "b", &flag);
    g_variant_lookup(launch, key, "u", &number);
    if (GTK_IS_SWITCH(widget))
        gtk_switch_set_active(widget, flag);
    else if (GTK_IS_SPIN_BUTTON(widget))
        gtk_spin_button_set_value(widget, number);
    else if (ADW_IS_COMBO_ROW(widget))
        adw_combo_row_set_selected(widget, number);
    else
        gtk_editable_set_text(widget, tt_launch_text(launch, key));
}

static GVariant *value_of(gpointer widget) {
    if (GTK_IS_SWITCH(widget))
        return g_variant_new_boolean(gtk_switch_get_active(widget));
    if (GTK_IS_SPIN_BUTTON(widget))
        return g_variant_new_uint32(gtk_spin_button_get_value_as_int(widget));
    if (ADW_IS_COMBO_ROW(widget))
        return g_variant_new_uint32(adw_combo_row_get_selected(widget));
    return g_variant_new_string(gtk_editable_get_text(widget));
}

// The first choice of clock is the default, and the rest are the table's.
void tt_options_group_load(TtOptionsGroup *self, GVariant *launch) {
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        load_field(field(self, keys[i]), launch, keys[i]);
    guint count, chosen = 0;
    const TtClock *clocks = tt_clocks(&count);
    for (guint i = 0; i < count; i++)
        if (g_str_equal(clocks[i].name, tt_launch_text(launch, "clock")))
            chosen = i + 1;
    adw_combo_row_set_selected(self->clock, chosen);
}

static const TtClock *chosen_clock(TtOptionsGroup *self) {
    guint count, chosen = adw_combo_row_get_selected(self->clock);
    const TtClock *clocks = tt_clocks(&count);
    return chosen > 0 && chosen <= count ? &clocks[chosen - 1] : NULL;
}

void tt_options_group_store(TtOptionsGroup *self, GVariantDict *launch) {
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        g_variant_dict_insert_value(launch, keys[i], value_of(field(self, keys[i])));
    if (chosen_clock(self))
        g_variant_dict_insert(launch, "clock", "s", chosen_clock(self)->name);
}

static void on_changed(TtOptionsGroup *self) {
    static const char *const methods[] = {
        [TT_METHOD_AUTO] = N_("Exact counts and times, by the best method for the program"),
        [TT_METHOD_HOOKS] = N_("Counts calls through the hooks that the program was compiled with"),
        [TT_METHOD_PATCH] = N_("Counts calls by patching the program in memory"),
        [TT_METHOD_SAMPLE] = N_("Times from samples alone, without counts"),
    };
    guint method = adw_combo_row_get_selected(field(self, "method"));
    adw_action_row_set_subtitle(field(self, "method"), _(methods[MIN(method, TT_METHOD_SAMPLE)]));
    const TtClock *clock = chosen_clock(self);
    adw_action_row_set_subtitle(ADW_ACTION_ROW(self->clock), clock ? _(clock->description) : "");
    g_signal_emit_by_name(self, "changed");
}

static void list_clocks(TtOptionsGroup *self) {
    g_autoptr(GtkStringList) names = gtk_string_list_new((const char *[]){_("Automatic"), NULL});
    guint count;
    const TtClock *clocks = tt_clocks(&count);
    for (guint i = 0; i < count; i++)
        gtk_string_list_append(names, clocks[i].name);
    adw_combo_row_set_model(self->clock, G_LIST_MODEL(names));
    g_signal_connect_swapped(self->clock, "notify::selected", G_CALLBACK(on_changed), self);
}

static void tt_options_group_class_init(TtOptionsGroupClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_signal_new("changed", TT_TYPE_OPTIONS_GROUP, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, 0);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                TT_RESOURCES "/recording/options-group.ui");
    gtk_widget_class_bind_template_child(widget_class, TtOptionsGroup, clock);
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        gtk_widget_class_bind_template_child_full(widget_class, keys[i], FALSE, 0);
}

static void tt_options_group_init(TtOptionsGroup *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    list_clocks(self);
    gtk_switch_set_active(field(self, "library-calls"), TRUE);
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
        gpointer widget = field(self, keys[i]);
        const char *signal = GTK_IS_SWITCH(widget)      ? "notify::active"
                             : ADW_IS_COMBO_ROW(widget) ? "notify::selected"
                                                        : "changed";
        g_signal_connect_object(widget, signal, G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
    }
    on_changed(self);
}
