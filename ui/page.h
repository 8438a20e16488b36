// One tab: where its session comes from, how loading it goes, and whether it is saved.
//
// The signal "changed" tells that its title, or what can be done with it, may be different.
#pragma once

#include "ui/browser.h"
#include "ui/loading.h"

#define TT_TYPE_PAGE (tt_page_get_type())
G_DECLARE_FINAL_TYPE(TtPage, tt_page, TT, PAGE, AdwBin)

TtPage *tt_page_new(void);

TtState *tt_page_get_state(TtPage *self);

// NULL until there is a session.
TtBrowser *tt_page_get_browser(TtPage *self);

const char *tt_page_get_title(TtPage *self);
const char *tt_page_get_subtitle(TtPage *self);
void tt_page_set_titles(TtPage *self, const char *title, const char *subtitle);

// Whether it is loading or recording.
gboolean tt_page_is_working(TtPage *self);

// A session that is already there stays on show until the new one is read.
void tt_page_load(TtPage *self, const TtSource *source);

// Goes back to the session that is there.
void tt_page_cancel_reload(TtPage *self);

// Where file dialogs should start; NULL for the current folder.
char *tt_page_dup_folder(TtPage *self);

// NULL for a recording.
const TtSource *tt_page_get_source(TtPage *self);

// Whether closing it would lose a recording.
gboolean tt_page_is_unsaved(TtPage *self);
void tt_page_set_unsaved(TtPage *self, gboolean unsaved);
