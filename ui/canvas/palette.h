// The colours of the drawn views, in light, dark and high contrast.
#pragma once

#include <gtk/gtk.h>

typedef struct {
    GdkRGBA background, text, accent;
    GdkRGBA dim;  // Secondary text.
    GdkRGBA line; // Edges and outlines.
    GdkRGBA grid; // Rules that must not compete with the data.
    gboolean dark, high_contrast;
} TtPalette;

TtPalette tt_palette_for_widget(GtkWidget *widget);

// Dark on white, for exported images.
TtPalette tt_palette_for_paper(void);

// The fills below all keep `text` readable.

// From neutral at 0, through yellow, to red at 1.
GdkRGBA tt_palette_heat(const TtPalette *palette, double share);

// From blue at -1, through neutral, to red at 1. Unlike green and red, these differ to most
// colour-blind people.
GdkRGBA tt_palette_change(const TtPalette *palette, double change);

// The same blue or red, strong enough for text on the background.
GdkRGBA tt_palette_change_text(const TtPalette *palette, gboolean is_slower);

// A warm tone that depends on the name alone, so a function keeps it everywhere.
GdkRGBA tt_palette_named(const TtPalette *palette, const char *name);

// That of a group of data/presentation/code-groups.h.
GdkRGBA tt_palette_group(const TtPalette *palette, guint group);

// A thread that runs. No text goes on it.
GdkRGBA tt_palette_running(const TtPalette *palette);

// What a search found.
GdkRGBA tt_palette_match(const TtPalette *palette);

GdkRGBA tt_palette_mix(GdkRGBA from, GdkRGBA to, double amount);
