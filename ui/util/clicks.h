// Keeps GTK from losing clicks: quick ones while the window is busy, and those around a menu.
#pragma once

// For every window and menu from now on.
void tt_clicks_protect(void);
