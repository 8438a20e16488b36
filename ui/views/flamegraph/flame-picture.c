#include "ui/views/flamegraph/flame-picture.h"

#include "data/presentation/units.h"
#include "data/presentation/wording.h"
#include "ui/presentation/describe.h"
#include "ui/presentation/difference.h"

#include <glib/gi18n.h>

void tt_flame_picture_free(TtFlamePicture *picture) {
    g_clear_pointer(&picture->tree, tt_call_tree_unref);
    g_clear_pointer(&picture->comparison, tt_comparison_unref);
    g_clear_pointer(&picture->groups, tt_code_groups_free);
    g_free(picture->matches);
    g_free(picture->changes);
    g_free(picture);
}

static const TtChange *change_of(const TtFlamePicture *picture, TtId node) {
    return picture->changes ? &picture->changes[node] : NULL;
}

char *tt_flame_picture_figure(const TtFlamePicture *picture, TtId node) {
    const TtChange *change = change_of(picture, node);
    if (change)
        return tt_difference_label(change);
    return tt_units_spent_share(picture->tree->session,
                                tt_call_tree_node(picture->tree, node)->tree);
}

static char *change_text(const TtFlamePicture *picture, const TtChange *change) {
    return tt_difference_text(change, picture->comparison);
}

char *tt_flame_picture_total(const TtFlamePicture *picture) {
    if (picture->comparison)
        return change_text(picture, &picture->comparison->total);
    const TtCallTree *tree = picture->tree;
    return tree->session->info.has_waiting
               ? tt_units_total(tree->session)
               : tt_units_time(&tree->session->info, (double)tree->total);
}

char *tt_flame_picture_describe(const TtFlamePicture *picture, TtId id) {
    if (id == TT_NO_ID) {
        g_autofree char *total = tt_flame_picture_total(picture);
        return g_strconcat(_("Total"), "\n", total, NULL);
    }
    const TtSession *session = picture->tree->session;
    const TtCallNode *node = tt_call_tree_node(picture->tree, id);
    GString *text = tt_describe_heading(session, node->function);
    if (change_of(picture, id)) {
        tt_describe_add(text, tt_wording(session, _("Time on this path")),
                        change_text(picture, change_of(picture, id)));
    } else {
        tt_describe_add(text, tt_wording(session, _("Time on this path")),
                        tt_describe_time(session, node->tree));
        if (picture->tree->direction == TT_CALL_TREE_TOP_DOWN)
            tt_describe_add(text, tt_wording(session, _("Func time")),
                            tt_describe_time(session, tt_session_shown_time(session, node->function,
                                                                            node->func)));
        tt_describe_add_waiting(text, session, node->waiting);
        tt_describe_add(text, _("Calls"), tt_units_calls(node->calls));
    }
    if (picture->estimated)
        g_string_append_printf(text, "\n%s", _("Estimated from call counts"));
    return g_string_free(text, FALSE);
}

GdkRGBA tt_flame_picture_fill(const TtFlamePicture *picture, const TtPalette *palette, TtId node,
                              gboolean faint) {
    TtId function = tt_call_tree_node(picture->tree, node)->function;
    const TtChange *change = change_of(picture, node);
    if (picture->matches && picture->matches[function])
        return tt_palette_mix(tt_palette_match(palette), palette->background,
                              picture->matches[function] == TT_FOUND_HIDDEN ? 0.5 : 0);
    GdkRGBA fill =
        change ? tt_palette_change(palette,
                                   tt_difference_heat(change, fmax(change->before, change->after)))
               : tt_palette_group(palette, picture->groups->of[function]);
    return picture->matches || faint ? tt_palette_mix(fill, palette->background, 0.55) : fill;
}
