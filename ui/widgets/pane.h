// Holds a view's content, or shows in its place a page that says why there is none.
#pragma once

#include <adwaita.h>

#define TT_TYPE_PANE (tt_pane_get_type())
G_DECLARE_FINAL_TYPE(TtPane, tt_pane, TT, PANE, AdwBin)

// The content is the property "content".
void tt_pane_show_content(TtPane *self);

// `text` is plain. Unless `button` is NULL, the page has one that runs `action`.
void tt_pane_explain(TtPane *self, const char *icon, const char *title, const char *text,
                     const char *button, const char *action);
