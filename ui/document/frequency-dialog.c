#include "ui/document/frequency-dialog.h"

#include <glib/gi18n.h>
#include <math.h>

// Takes "2.4 GHz", "3579545" and the like. Empty text is 0, and anything else NAN.
static double parse_frequency(const char *text) {
    static const struct {
        const char *unit;
        double hertz;
    } units[] = {{"", 1}, {"Hz", 1}, {"kHz", 1e3}, {"MHz", 1e6}, {"GHz", 1e9}};
    g_autofree char *copy = g_strstrip(g_strdup(text));
    if (!*copy)
        return 0;
    char *rest;
    double number = g_strtod(copy, &rest);
    g_strchug(rest);
    for (gsize i = 0; i < G_N_ELEMENTS(units); i++) {
        double hertz = number * units[i].hertz;
        if (g_ascii_strcasecmp(rest, units[i].unit) == 0 && hertz >= 1 && isfinite(hertz))
            return hertz;
    }
    return NAN;
}

static double entered(AdwMessageDialog *dialog) {
    return parse_frequency(
        gtk_editable_get_text(GTK_EDITABLE(adw_message_dialog_get_extra_child(dialog))));
}

static void on_changed(AdwMessageDialog *dialog) {
    adw_message_dialog_set_response_enabled(dialog, "apply", !isnan(entered(dialog)));
}

static void on_apply(AdwMessageDialog *dialog, const char *response, TtPage *page) {
    TtInputFiles source = *tt_page_get_source(page);
    source.ticks_per_second = entered(dialog);
    if (!isnan(source.ticks_per_second))
        tt_page_load(page, &source);
}

void tt_frequency_dialog_present(TtPage *page) {
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(
        GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(page))), _("Tick Frequency"),
        _("Times can be shown in seconds if you know how fast the timer ran. For a cycle counter "
          "that is the processor’s base frequency, which “ticktree clocks” prints. Leave it empty "
          "to go by the file.")));
    double present = tt_page_get_source(page)->ticks_per_second;
    g_autofree char *text = present > 0 ? g_strdup_printf("%.12g MHz", present / 1e6) : NULL;
    GtkWidget *entry = g_object_new(GTK_TYPE_ENTRY, "name", "frequency", "text", text ? text : "",
                                    "placeholder-text", _("For example 2400 MHz"),
                                    "activates-default", TRUE, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(entry), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   _("Tick Frequency"), -1);
    adw_message_dialog_set_extra_child(dialog, entry);
    adw_message_dialog_add_responses(dialog, "close", _("_Cancel"), "apply", _("_Apply"), NULL);
    adw_message_dialog_set_response_appearance(dialog, "apply", ADW_RESPONSE_SUGGESTED);
    adw_message_dialog_set_default_response(dialog, "apply");
    g_signal_connect_swapped(entry, "changed", G_CALLBACK(on_changed), dialog);
    g_signal_connect_object(dialog, "response::apply", G_CALLBACK(on_apply), page,
                            G_CONNECT_DEFAULT);
    gtk_window_present(GTK_WINDOW(dialog));
    gtk_widget_grab_focus(entry);
}
