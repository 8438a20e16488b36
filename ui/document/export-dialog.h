// Offers every format that can be written, and shows a link order before it is exported.
#pragma once

#include "ui/document/page.h"

#define TT_TYPE_EXPORT_DIALOG (tt_export_dialog_get_type())
G_DECLARE_FINAL_TYPE(TtExportDialog, tt_export_dialog, TT, EXPORT_DIALOG, AdwWindow)

void tt_export_dialog_present(TtPage *page);
