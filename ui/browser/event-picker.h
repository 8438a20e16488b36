// The drop-down that chooses which event a tab shows. It is empty for a profile of one event.
#pragma once

#include "ui/widgets/view.h"

#define TT_TYPE_EVENT_PICKER (tt_event_picker_get_type())
G_DECLARE_FINAL_TYPE(TtEventPicker, tt_event_picker, TT, EVENT_PICKER, TtView)
