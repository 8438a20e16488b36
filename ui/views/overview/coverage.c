#include "ui/views/overview/coverage.h"

#include "data/demangle/demangle.h"
#include "data/presentation/units.h"
#include "ui/presentation/control-names.h"

#include <glib/gi18n.h>

enum { MODULE_NAME, MODULE_COVERED, MODULE_METHOD, MODULE_NOTE };
enum { SKIPPED_NAME, SKIPPED_MODULE, SKIPPED_REASON };

static const TtTableColumn module_columns[] = {
    {"module", N_("Module"), N_("The program or library"), 16, TT_TABLE_COLUMN_TEXT},
    {"covered", N_("Counted"), N_("How many of its functions were counted"), 0, 0},
    {"method", N_("Method"), N_("How its functions were counted"), 12, TT_TABLE_COLUMN_TEXT},
    {"note", N_("Reason"), N_("Why it was not counted in full"), 20,
     TT_TABLE_COLUMN_TEXT | TT_TABLE_COLUMN_EXPAND},
};

static const TtTableColumn skipped_columns[] = {
    {"name", N_("Function"), N_("A function whose calls were not counted"), 22,
     TT_TABLE_COLUMN_TEXT},
    {"module", N_("Module"), N_("The program or library"), 14, TT_TABLE_COLUMN_TEXT},
    {"reason", N_("Reason"), N_("Why it could not be counted"), 20,
     TT_TABLE_COLUMN_TEXT | TT_TABLE_COLUMN_EXPAND},
};

static const char *module_text(gconstpointer data, guint row, guint column) {
    const TtModule *module = tt_session_module(data, row);
    if (column == MODULE_NAME)
        return tt_session_module_name(data, row);
    if (column == MODULE_METHOD)
        return module->method ? module->method : _("not counted");
    return module->note;
}

static double module_number(gconstpointer data, guint row, guint column) {
    const TtModule *module = tt_session_module(data, row);
    return module->functions_found ? (double)module->functions_covered : NAN;
}

static char *valid(const char *text) {
    return tt_control_names_replace(text ? text : "");
}

static void module_cell(gconstpointer data, guint row, guint column, TtCell *cell) {
    const TtModule *module = tt_session_module(data, row);
    if (column != MODULE_COVERED) {
        cell->text = valid(module_text(data, row, column));
        cell->tooltip = column == MODULE_NAME ? valid(module->path) : NULL;
    } else if (module->functions_found) {
        g_autofree char *covered = tt_units_count(module->functions_covered);
        g_autofree char *found = tt_units_count(module->functions_found);
        // Translators: two counts of functions, as in "10 of 12".
        cell->text = g_strdup_printf(_("%s of %s"), covered, found);
        cell->bar = fmin((double)module->functions_covered / module->functions_found, 1);
    }
    cell->tone = module->method ? TT_TONE_PLAIN : TT_TONE_DIM;
}

static const char *skipped_text(gconstpointer data, guint row, guint column) {
    const TtSkipped *skipped = &g_array_index(((const TtSession *)data)->skipped, TtSkipped, row);
    if (column == SKIPPED_MODULE)
        return skipped->module == TT_NO_ID ? NULL : tt_session_module_name(data, skipped->module);
    return column == SKIPPED_NAME ? skipped->symbol : skipped->reason;
}

static void skipped_cell(gconstpointer data, guint row, guint column, TtCell *cell) {
    const char *text = skipped_text(data, row, column);
    g_autofree char *name = column == SKIPPED_NAME ? tt_demangle(text) : NULL;
    cell->text = valid(name ? name : text);
}

const TtTableSpec tt_coverage_modules = {.name = "modules",
                                         .label = N_("Modules"),
                                         .columns = module_columns,
                                         .column_count = G_N_ELEMENTS(module_columns),
                                         .sort_column = MODULE_COVERED,
                                         .cell = module_cell,
                                         .number = module_number,
                                         .text = module_text};

const TtTableSpec tt_coverage_skipped = {.name = "skipped",
                                         .label = N_("Skipped functions"),
                                         .columns = skipped_columns,
                                         .column_count = G_N_ELEMENTS(skipped_columns),
                                         .sort_column = SKIPPED_NAME,
                                         .cell = skipped_cell,
                                         .text = skipped_text};
