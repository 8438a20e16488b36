// One tab: where its session comes from, how loading it goes, and whether it is saved.
//
// The signal "changed" tells that its title, or what can be done with it, may be different.
#pragma once

#include "ui/browser/browser.h"
#include "ui/document/loading.h"
#include "ui/recording/run.h"

#define TT_TYPE_PAGE (tt_page_get_type())
G_DECLARE_FINAL_TYPE(TtPage, tt_page, TT, PAGE, AdwBin)

TtPage *tt_page_new(void);

TtState *tt_page_get_state(TtPage *self);

// NULL until there is a session.
TtBrowser *tt_page_get_browser(TtPage *self);

const char *tt_page_get_title(TtPage *self);
const char *tt_page_get_subtitle(TtPage *self);
void tt_page_set_titles(TtPage *self, const char *title, const char *subtitle);

// Whether it is loading or writing a file.
gboolean tt_page_is_working(TtPage *self);
void tt_page_add_writes(TtPage *self, int count);

// A session that is already there stays on show until the new one is read.
void tt_page_load(TtPage *self, const TtInputFiles *source);

// Goes back to the session that is there.
void tt_page_cancel_reload(TtPage *self);

// Runs a job that has the page as its owner and ends with it. A second one cancels the first.
void tt_page_run_aside(TtPage *self, const TtJob *job, gpointer input);

// Where file dialogs should start; NULL for the current folder.
char *tt_page_dup_folder(TtPage *self);

// NULL for a recording.
const TtInputFiles *tt_page_get_source(TtPage *self);

// Launches or attaches, as ui/recording/launch.h describes.
void tt_page_record(TtPage *self, GVariant *launch);

// NULL unless it did.
TtRun *tt_page_get_run(TtPage *self);
gboolean tt_page_is_recording(TtPage *self);

// Whether a program that it launched still runs, recorded or not.
gboolean tt_page_has_program(TtPage *self);

// Whether closing it would lose a recording.
gboolean tt_page_is_unsaved(TtPage *self);

// Does nothing for a filtered session, or for a snapshot that a newer one has replaced.
void tt_page_mark_saved(TtPage *self, const TtSession *session);
