// What the parts of a tab share.
#pragma once

#include "ui/document/autosave.h"
#include "ui/document/page.h"
#include "ui/recording/run-panel.h"

struct _TtPage {
    AdwBin parent;

    // From the template.
    GtkInfoBar *changed_bar;
    GtkPaned *paned;
    GtkStack *stack;
    AdwStatusPage *waiting, *failure;
    GtkProgressBar *progress;
    GtkWidget *separate_button, *symbols_button;
    AdwBin *browser_bin;

    // Owned.
    TtState *state;
    char *title, *subtitle;
    TtSession *saved;     // The session that was last written, which a live one leaves behind.
    TtAutosave *autosave; // While it is unsaved.
    TtInputFiles source;
    TtLoading *loading;
    GCancellable *job, *job_aside;
    GPtrArray *monitors;
    guint progress_timer;

    TtRunPanel *panel; // Borrowed.
    int writes;
};

void tt_page_emit_changed(TtPage *self);

// Both take plain text.
void tt_page_show_waiting(TtPage *self, const char *title, const char *description);
void tt_page_show_failure(TtPage *self, const char *title, const char *message);

// page-file.c
void tt_page_stop_loading(TtPage *self);
