#include "cli/command.h"

GStrv command_parse(char **argv, const Usage *usage, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_auto(GStrv) rest = g_strdupv(argv);
    g_autoptr(GError) problem = NULL;

    g_option_context_set_summary(context, usage->summary);
    g_option_context_add_main_entries(context, usage->options, NULL);
    if (!g_option_context_parse_strv(context, &rest, &problem)) {
        error_set(error, STATUS_USAGE, "%s; see wheelmatrix %s --help", problem->message, argv[0]);
        return NULL;
    }
    char **operands = rest + 1 + (g_strcmp0(rest[1], "--") == 0);
    guint count = g_strv_length(operands);
    if (count < usage->least || count > usage->most) {
        error_set(error, STATUS_USAGE, "usage: wheelmatrix %s [OPTION...] %s", argv[0],
                  usage->operands);
        return NULL;
    }
    return g_strdupv(operands);
}

char *command_cache_folder(const char *flag)
{
    const char *chosen = flag ? flag : g_getenv("WHEELMATRIX_CACHE");

    return chosen && *chosen ? g_canonicalize_filename(chosen, NULL)
                             : g_build_filename(g_get_user_cache_dir(), "wheelmatrix", NULL);
}
