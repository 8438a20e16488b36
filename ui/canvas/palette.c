#include "ui/canvas/palette.h"

#include "data/presentation/code-groups.h"

#include <adwaita.h>
#include <math.h>

// Each ramp has a row for light and a row for dark.
enum { STOPS = 4 };
typedef guint32 Ramp[2][STOPS];

static const Ramp heat = {{0xf4f3f2, 0xfcf0bd, 0xffc47d, 0xfa8a75},
                          {0x36363a, 0x5e4a24, 0x8f4a12, 0xa82a22}};
static const Ramp slower = {{0xeeedec, 0xfbd5cf, 0xfaaea3, 0xf8857a},
                            {0x3a3a3e, 0x5f3534, 0x862f2b, 0xad2721}};
static const Ramp faster = {{0xeeedec, 0xcfe1f7, 0xa5c8f2, 0x79b0ee},
                            {0x3a3a3e, 0x2f4562, 0x255088, 0x1a5cb0}};
static const Ramp warm = {{0xfbe38e, 0xffcd85, 0xffb380, 0xfb9d8a},
                          {0x8c6210, 0x9a5716, 0xa0481e, 0xa13a32}};

static GdkRGBA from_hex(guint32 rgb) {
    return (GdkRGBA){(float)(rgb >> 16) / 255, (float)(rgb >> 8 & 0xff) / 255,
                     (float)(rgb & 0xff) / 255, 1};
}

GdkRGBA tt_palette_mix(GdkRGBA from, GdkRGBA to, double amount) {
    float t = (float)amount;
    return (GdkRGBA){from.red + (to.red - from.red) * t, from.green + (to.green - from.green) * t,
                     from.blue + (to.blue - from.blue) * t,
                     from.alpha + (to.alpha - from.alpha) * t};
}

static GdkRGBA along(const TtPalette *palette, const Ramp ramp, double place) {
    const guint32 *stops = ramp[palette->dark ? 1 : 0];
    double scaled = fmin(fmax(place, 0), 1) * (STOPS - 1);
    int low = MIN((int)scaled, STOPS - 2);
    GdkRGBA colour = tt_palette_mix(from_hex(stops[low]), from_hex(stops[low + 1]), scaled - low);
    return palette->high_contrast ? tt_palette_mix(colour, palette->background, 0.25) : colour;
}

static TtPalette complete(TtPalette palette) {
    gboolean strong = palette.high_contrast;
    palette.text =
        strong || palette.dark ? from_hex(palette.dark ? 0xffffff : 0) : from_hex(0x241f31);
    palette.dim = tt_palette_mix(palette.background, palette.text, strong ? 1 : 0.78);
    palette.line = tt_palette_mix(palette.background, palette.text, strong ? 0.9 : 0.45);
    palette.grid = tt_palette_mix(palette.background, palette.text, strong ? 0.45 : 0.12);
    return palette;
}

TtPalette tt_palette_for_widget(GtkWidget *widget) {
    AdwStyleManager *style = adw_style_manager_get_default();
    GtkStyleContext *context = gtk_widget_get_style_context(widget);
    TtPalette palette = {.dark = adw_style_manager_get_dark(style),
                         .high_contrast = adw_style_manager_get_high_contrast(style)};
    gtk_style_context_lookup_color(context, "view_bg_color", &palette.background);
    gtk_style_context_lookup_color(context, "accent_color", &palette.accent);
    return complete(palette);
}

TtPalette tt_palette_for_paper(void) {
    return complete((TtPalette){.background = from_hex(0xffffff), .accent = from_hex(0x1c71d8)});
}

// The square root spreads out the small shares, where most functions are.
GdkRGBA tt_palette_heat(const TtPalette *palette, double share) {
    return along(palette, heat, sqrt(fmax(share, 0)));
}

GdkRGBA tt_palette_change(const TtPalette *palette, double change) {
    return along(palette, change < 0 ? faster : slower, sqrt(fabs(change)));
}

GdkRGBA tt_palette_change_text(const TtPalette *palette, gboolean is_slower) {
    return from_hex((is_slower ? slower : faster)[palette->dark ? 0 : 1][STOPS - 1]);
}

GdkRGBA tt_palette_named(const TtPalette *palette, const char *name) {
    // The multiplication parts names that differ only in their last letter.
    guint32 hash = g_str_hash(name) * 2654435761U;
    return along(palette, warm, (double)(hash >> 16) / G_MAXUINT16);
}

GdkRGBA tt_palette_group(const TtPalette *palette, guint group) {
    GdkRGBA colour = from_hex(tt_code_group_colour(group, palette->dark));
    return palette->high_contrast ? tt_palette_mix(colour, palette->background, 0.25) : colour;
}

GdkRGBA tt_palette_running(const TtPalette *palette) {
    return from_hex(palette->dark ? 0xe08a2e : 0xed8b23);
}

GdkRGBA tt_palette_match(const TtPalette *palette) {
    return from_hex(palette->dark ? 0x9c2f92 : 0xf2a6ec);
}
