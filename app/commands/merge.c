// ticktree merge: sums profiles into one file.

#include "app/cli/command.h"
#include "app/cli/input.h"
#include "app/cli/save.h"

#include <glib/gi18n.h>

int tt_command_merge(const TtInvocation *invocation, GError **error) {
    g_autofree char *output = NULL;
    TtSaveOptions saving = {0};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         N_("The file to write; a name that ends in .log gives a trace.log"), N_("FILE")},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(TtInputOptions) input = {0};
    tt_command_add_options(invocation, entries);
    tt_save_add_options(&saving, invocation);
    tt_input_options_add(&input, invocation);
    g_auto(GStrv) files = tt_command_parse(invocation, NULL, 1, G_MAXUINT, error);
    if (files && !output)
        tt_command_misuse(error, _("Name the file to write with -o."));
    if (!files || !output || !tt_save_check(output, error) ||
        !tt_save_check_overwrite(output, &saving, error))
        return TT_EXIT_ERROR;

    g_autoptr(TtSession) sum = tt_input_options_load(&input, files, FALSE, error);
    if (!sum)
        return TT_EXIT_ERROR;
    tt_input_say_warnings(sum);
    return tt_save(sum, output, &saving, error) ? 0 : TT_EXIT_ERROR;
}
