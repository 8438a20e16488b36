#include "ui/browser/event-picker.h"

#include "data/model/events.h"

#include <glib/gi18n.h>

struct _TtEventPicker {
    TtView parent;
    GtkDropDown *drop_down;           // NULL until there is a choice.
    TtEventId listed[TT_EVENT_COUNT]; // By position.
    guint count;
};

G_DEFINE_FINAL_TYPE(TtEventPicker, tt_event_picker, TT_TYPE_VIEW)

static void on_selected(TtEventPicker *self) {
    guint position = gtk_drop_down_get_selected(self->drop_down);
    if (position < self->count)
        tt_state_set_event(tt_view_get_state(TT_VIEW(self)),
                           tt_event_info(self->listed[position])->name);
}

static void make_drop_down(TtEventPicker *self) {
    GtkStringList *labels = gtk_string_list_new(NULL);
    g_autoptr(GString) tooltip = g_string_new(_("What to show"));
    for (guint i = 0; i < self->count; i++) {
        const TtEventInfo *event = tt_event_info(self->listed[i]);
        gtk_string_list_append(labels, _(event->label));
        g_string_append_c(tooltip, '\n');
        g_string_append_printf(tooltip, C_("figure", "%s: %s"), _(event->label), _(event->tooltip));
    }
    self->drop_down = GTK_DROP_DOWN(gtk_drop_down_new(G_LIST_MODEL(labels), NULL));
    g_object_set(self->drop_down, "name", "event", "tooltip-text", tooltip->str, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self->drop_down), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   _("What to show"), -1);
    g_signal_connect_swapped(self->drop_down, "notify::selected", G_CALLBACK(on_selected), self);
}

static void list_events(TtEventPicker *self, const TtInfo *info) {
    TtEventId events[TT_EVENT_COUNT];
    guint count = 0;
    // Elapsed time sums the other times, so it comes after them.
    for (TtEventId place = 0; place < TT_EVENT_COUNT; place++) {
        TtEventId event = place < TT_TIME_EVENTS ? (place + 1) % TT_TIME_EVENTS : place;
        if (tt_event_info(event)->is_in(info))
            events[count++] = event;
    }
    if (count == self->count && memcmp(events, self->listed, count * sizeof *events) == 0)
        return;
    memcpy(self->listed, events, count * sizeof *events);
    self->count = count;
    self->drop_down = NULL;
    if (count > 1)
        make_drop_down(self);
    adw_bin_set_child(ADW_BIN(self), self->drop_down ? GTK_WIDGET(self->drop_down) : NULL);
}

static void update(TtView *view, TtChanges changes) {
    TtEventPicker *self = TT_EVENT_PICKER(view);
    TtState *state = tt_view_get_state(view);
    if (!(changes & TT_CHANGE_SESSION))
        return;
    list_events(self, &tt_state_get_whole(state)->info);
    for (guint i = 0; self->drop_down && i < self->count; i++) {
        if (self->listed[i] != tt_state_get_event(state))
            continue;
        g_signal_handlers_block_by_func(self->drop_down, on_selected, self);
        gtk_drop_down_set_selected(self->drop_down, i);
        g_signal_handlers_unblock_by_func(self->drop_down, on_selected, self);
    }
}

static void tt_event_picker_class_init(TtEventPickerClass *class) {
    TT_VIEW_CLASS(class)->update = update;
}

static void tt_event_picker_init(TtEventPicker *self) {}
