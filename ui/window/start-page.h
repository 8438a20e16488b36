// What a window without tabs shows: the ways to get a profile, and the recent files.
#pragma once

#include <adwaita.h>

#define TT_TYPE_START_PAGE (tt_start_page_get_type())
G_DECLARE_FINAL_TYPE(TtStartPage, tt_start_page, TT, START_PAGE, AdwBin)
