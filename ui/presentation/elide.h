// Cuts a qualified name or a path down to a width, keeping the parts that say the most.
#pragma once

#include <pango/pango.h>

// Its first characters, as valid UTF-8. A name may be 30 kB long, which Pango would take a frame to
// shape.
char *tt_elide_text(const char *text, glong characters);

// For a layout that is wider than `room` pixels. Returns its new width.
int tt_elide_name(PangoLayout *layout, int room);
