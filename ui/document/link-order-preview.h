// Shows a link order: its functions, the flags that apply it, and the code pages that it saves.
#pragma once

#include "data/formats/formats.h"

#include <gtk/gtk.h>

#define TT_TYPE_LINK_ORDER_PREVIEW (tt_link_order_preview_get_type())
G_DECLARE_FINAL_TYPE(TtLinkOrderPreview, tt_link_order_preview, TT, LINK_ORDER_PREVIEW, GtkBox)

// Starts from the format's default algorithm.
void tt_link_order_preview_show(TtLinkOrderPreview *self, const TtSession *session,
                                const TtFormat *format);

const char *tt_link_order_preview_get_algorithm(TtLinkOrderPreview *self);
