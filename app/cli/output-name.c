#include "app/cli/output-name.h"

#include "app/cli/command.h"

#include <glib/gi18n.h>

#define SUFFIX ".ticktree"

// Open MPI, MPICH and Intel MPI, MVAPICH, any PMIx launcher, and Slurm's srun.
static const struct {
    const char *rank, *size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}, {"PMI_RANK", "PMI_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},   {"PMIX_RANK", NULL},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

static gint64 number_in(const char *variable) {
    const char *text = variable ? g_getenv(variable) : NULL;
    gint64 number;
    return text && g_ascii_string_to_signed(text, 10, 0, G_MAXINT32, &number, NULL) ? number : -1;
}

// -1 outside MPI.
static gint64 find_rank(gboolean *has_peers) {
    for (gsize i = 0; i < G_N_ELEMENTS(launchers); i++) {
        gint64 rank = number_in(launchers[i].rank);
        *has_peers = rank > 0 || (rank == 0 && number_in(launchers[i].size) > 1);
        if (rank >= 0)
            return rank;
    }
    return -1;
}

char *tt_output_name_expand(const char *pattern, GPid pid, GError **error) {
    gboolean has_peers;
    gint64 rank = find_rank(&has_peers);
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || !at[1] || !strchr("phr%", at[1]) || *++at == '%') {
            g_string_append_c(name, *at);
        } else if (*at == 'p') {
            g_string_append_printf(name, "%d", pid);
        } else if (*at == 'h') {
            g_string_append(name, g_get_host_name());
        } else if (rank >= 0) {
            g_string_append_printf(name, "%" G_GINT64_FORMAT, rank);
        } else {
            tt_command_misuse(error,
                              _("“%s” asks for the MPI rank, and no launcher has set one. Start "
                                "Ticktree with mpirun or srun, or use %%p for the process id."),
                              pattern);
            return NULL;
        }
    }
    return g_strdup(name->str);
}

char *tt_output_name_default(const char *program) {
    g_autofree char *base = g_path_get_basename(program);
    GString *pattern = g_string_new(base);
    g_string_replace(pattern, "%", "%%", 0);
    gboolean has_peers;
    find_rank(&has_peers);
    g_string_append(pattern, has_peers ? ".%r" SUFFIX : SUFFIX);
    return g_string_free(pattern, FALSE);
}

gboolean tt_output_name_collides(const char *pattern) {
    gboolean has_peers;
    return find_rank(&has_peers) == 0 && has_peers && !strstr(pattern, "%r") &&
           !strstr(pattern, "%p");
}

char *tt_output_name_snapshot(const char *path) {
    g_autofree char *stem =
        g_strndup(path, strlen(path) - (g_str_has_suffix(path, SUFFIX) ? strlen(SUFFIX) : 0));
    for (guint number = 1;; number++) {
        g_autofree char *name = g_strdup_printf("%s.snapshot-%u" SUFFIX,
                                                g_str_equal(stem, "-") ? "ticktree" : stem, number);
        if (!g_file_test(name, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&name);
    }
}
