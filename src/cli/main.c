#include "base/version.h"
#include "cli/command.h"
#include "os/process.h"

#include <locale.h>

static const struct {
    const char *name;
    CommandMain *run;
    const char *summary;
} commands[] = {
    {"plan", command_plan, "List the cells of a matrix, and what cannot exist"},
    {"build", command_build, "Build, tag, audit and verify the wheels of a matrix"},
    {"audit", command_audit, "Hold any wheel's bytes against its name and metadata"},
    {"verify", command_verify, "Run built wheels on this machine's GPU"},
    {"doctor", command_doctor, "Say whether a wheel works here, or which one to install"},
    {"publish", command_publish, "Upload wheels to a GitHub release"},
    {"index", command_index, "Write static pip indexes"},
    {"init", command_init, "Draft a matrix and a workflow for a project"},
    {"cache", command_cache, "Look after the store"},
};

static void print_usage(FILE *stream)
{
    fputs("Builds, labels, checks and publishes CUDA wheels from a matrix.\n\n"
          "usage: wheelmatrix COMMAND [--help | ARGUMENT...]\n\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
    }
}

static Status dispatch(char **argv, GError **error)
{
    if (g_str_equal(argv[0], "--version")) {
        puts("wheelmatrix " WHEELMATRIX_VERSION);
        return STATUS_OK;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[0])) {
        print_usage(stdout);
        return STATUS_OK;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(argv[0], commands[i].name)) {
            g_autofree char *name = g_strconcat("wheelmatrix ", argv[0], NULL);
            g_set_prgname(name);
            return commands[i].run(argv, error);
        }
    }
    error_set(error, STATUS_USAGE, "unknown command '%s'; see wheelmatrix --help", argv[0]);
    return STATUS_USAGE;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    os_process_init(argc, argv);
    /* GLib and libarchive take their idea of file names from the locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    if (argc < 2) {
        print_usage(stderr);
        return STATUS_USAGE;
    }
    Status status = dispatch(argv + 1, &error);
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        return error_status(error);
    }
    return status;
}
