// The main window: a start page, or a tab for each session.
#pragma once

#include "ui/document/page.h"

#define TT_TYPE_WINDOW (tt_window_get_type())
G_DECLARE_FINAL_TYPE(TtWindow, tt_window, TT, WINDOW, AdwApplicationWindow)

TtWindow *tt_window_new(GtkApplication *application);

// Merges the files into one tab. One file that is open already is only brought forward.
void tt_window_open(TtWindow *self, const TtInputFiles *source);

// Gives each file a tab.
void tt_window_open_each(TtWindow *self, const TtInputFiles *source);

// Tells of the recordings that earlier windows left unsaved, and makes them recent files.
void tt_window_offer_recovered(TtWindow *self);

// Closes every window, after one question for all the tabs that have something to lose.
void tt_window_close_all(GtkApplication *application);
