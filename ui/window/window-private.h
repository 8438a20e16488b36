// What the parts of the window share.
#pragma once

#include "ui/window/window.h"

struct _TtWindow {
    AdwApplicationWindow parent;

    // From the template.
    AdwWindowTitle *title;
    AdwToastOverlay *toasts;
    GtkStack *stack;
    GtkWidget *start, *output_buttons, *recovered_bar;
    GtkLabel *recovered_label;
    AdwTabView *tabs;
    GMenu *recent_menu;

    GStrv recovered;
};

// window.c. The present page is NULL while the start page is shown.
TtPage *tt_window_get_page(TtWindow *self);
TtPage *tt_window_add_page(TtWindow *self);
void tt_window_close_page(TtWindow *self, TtPage *page);

// window-close.c
void tt_window_guard_closing(TtWindow *self);

// window-drag.c. The first is for all windows, and is called once.
void tt_window_watch_drops(void);
void tt_window_allow_dragging(TtWindow *self);

// window-record.c
void tt_window_record(TtWindow *self, GVariant *launch);
void tt_window_record_demo(TtWindow *self);
// The new tab has the page's session as its baseline.
void tt_window_record_again(TtWindow *self, TtPage *page);

// window-baseline.c
void tt_window_choose_baseline(TtWindow *self, TtPage *page);

// window-actions.c
void tt_window_add_actions(TtWindow *self);
void tt_window_update_actions(TtWindow *self);
