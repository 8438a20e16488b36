// Prints what a TtElf knows of a file, a line for each fact or function, with tabs between fields.
// Usage: describe FILE [COMMAND]. The command runs once the file is open.
#include "data/symbols/elf.h"

#include <stdio.h>

static void print_facts(TtElf *elf) {
    const TtElfInfo *info = tt_elf_info(elf);
    g_autofree char *needed = g_strjoinv(" ", (char **)info->needed);
    printf("bits\t%u\nstatic\t%d\nsetuid\t%d\npie\t%d\n", info->bits, info->is_static, info->setuid,
           info->position_independent);
    printf("build-id\t%s\nneeded\t%s\n", info->build_id ? info->build_id : "", needed);
    printf("debug\t%d\nimports-puts\t%d\ndefines-main\t%d\n", tt_elf_has_debug_info(elf),
           tt_elf_imports(elf, "puts"), tt_elf_defines(elf, "main", NULL));
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    g_autoptr(TtElf) elf = tt_elf_open(argv[1], &error);
    if (!elf || (argc > 2 && !g_spawn_command_line_sync(argv[2], NULL, NULL, NULL, &error))) {
        fprintf(stderr, "%s\n", error->message);
        return 2;
    }
    print_facts(elf);
    g_autoptr(TtBuilder) builder = tt_builder_new(TT_UNIT_NS);
    guint count;
    const TtElfFunction *functions = tt_elf_functions(elf, &count);
    for (guint i = 0; i < count; i++)
        tt_elf_add_function(elf, builder, functions[i].address + functions[i].size / 2);
    g_autoptr(TtSession) session = tt_builder_finish(g_steal_pointer(&builder));
    for (TtId id = 0; id < session->functions->len; id++) {
        const TtFunction *function = tt_session_function(session, id);
        printf("function\t%s\t%" G_GUINT64_FORMAT "\t%u\t%s\t%u\n", function->symbol,
               function->address, function->size, function->file ? function->file : "",
               function->line);
    }
    return 0;
}
