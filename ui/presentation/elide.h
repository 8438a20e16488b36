// Fits names and other text to a width in pixels, and marks what a search found in them.
#pragma once

#include "data/presentation/labels.h"

#include <pango/pango.h>

// Its first characters, as valid UTF-8. A name may be 30 kB long, which Pango would take a frame to
// shape.
char *tt_elide_text(const char *text, glong characters);

// For a layout that is wider than `room` pixels, and holds no function's name. Returns its new
// width.
int tt_elide_name(PangoLayout *layout, int room);

// The function's label for `room` pixels in the layout's font, or NULL if nothing legible fits. It
// changes the layout's text.
char *tt_elide_function(PangoLayout *layout, TtLabels *labels, TtId function, TtLabelStyle style,
                        double room);

// Gives the words of `search` in the layout's text this background.
void tt_elide_mark(PangoLayout *layout, const char *search, PangoColor colour);
