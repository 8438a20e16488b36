#include "ui/window/help.h"

#include "data/presentation/columns.h"
#include "ui/presentation/badges.h"
#include "ui/views/views.h"

#include <adwaita.h>
#include <glib/gi18n.h>

static const struct {
    const char *title, *text;
} steps[] = {
    {N_("Record a program"),
     N_("Press Profile, and paste a command. The program needs no rebuild. For one that is already "
        "running, choose Attach to a Process beside that button.")},
    {N_("Find where the time goes"),
     N_("Overview starts with what stands out. Click a finding to see the figures behind it.")},
    {N_("Follow a function"), N_("Start typing to search. The function that you select is the same "
                                 "in every view, and the % button makes its time the 100%.")},
    {N_("See less"), N_("The funnel keeps some threads or modules, focuses on a function, or folds "
                        "one into its callers.")},
    {N_("Check a change"),
     N_("Rebuild, press Profile Again and open Compare. Blue is faster and red is slower. To tell "
        "small changes from noise, raise Runs in the Profile dialog.")},
};

static AdwPreferencesGroup *add_page(AdwPreferencesWindow *window, const char *title,
                                     const char *icon) {
    AdwPreferencesPage *page =
        g_object_new(ADW_TYPE_PREFERENCES_PAGE, "title", title, "icon-name", icon, NULL);
    AdwPreferencesGroup *group = ADW_PREFERENCES_GROUP(adw_preferences_group_new());
    adw_preferences_page_add(page, group);
    adw_preferences_window_add(window, page);
    return group;
}

static void add_row(AdwPreferencesGroup *group, const char *title, const char *text,
                    const char *icon) {
    GtkWidget *row = g_object_new(ADW_TYPE_ACTION_ROW, "use-markup", FALSE, NULL);
    g_object_set(row, "title", title, "subtitle", text, "icon-name", icon, NULL);
    adw_preferences_group_add(group, row);
}

void tt_help_present(GtkWindow *parent) {
    AdwPreferencesWindow *window = g_object_new(
        ADW_TYPE_PREFERENCES_WINDOW, "title", _("Help"), "name", "help", "transient-for", parent,
        "modal", FALSE, "destroy-with-parent", TRUE, "default-width", 720, NULL);
    AdwPreferencesGroup *group = add_page(window, _("First Steps"), "help-about-symbolic");
    for (gsize i = 0; i < G_N_ELEMENTS(steps); i++)
        add_row(group, _(steps[i].title), _(steps[i].text), NULL);

    group = add_page(window, _("Views"), "ticktree-graph-symbolic");
    guint view_count;
    const TtViewInfo *views = tt_views_list(&view_count);
    for (guint i = 0; i < view_count; i++)
        add_row(group, _(views[i].title), views[i].tooltip ? _(views[i].tooltip) : "", NULL);

    group = add_page(window, _("Figures"), "view-list-symbolic");
    gsize column_count;
    const TtColumn *columns = tt_columns_list(&column_count);
    for (gsize i = 0; i < column_count; i++)
        if (columns[i].kind != TT_COLUMN_TEXT)
            add_row(group, _(columns[i].title), _(columns[i].tooltip), NULL);

    group = add_page(window, _("Marks"), "ticktree-estimated-symbolic");
    for (const TtBadge *mark = NULL; (mark = tt_badges_next(G_MAXUINT32, mark));)
        add_row(group, _(mark->label), _(mark->explanation), tt_badge_icon(mark));
    gtk_window_present(GTK_WINDOW(window));
}
