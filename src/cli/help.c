#include "cli/arguments.h"
#include "cli/manual.h"

#include <stdio.h>

static Status run(const Arguments *arguments, GError **error)
{
    const char *name = arguments_operands(arguments)[0];
    const Subcommand *command = name ? command_find(name, error) : NULL;
    ManualFormat format = flag_equals(arguments, "format", "man")        ? MANUAL_MAN
                          : flag_equals(arguments, "format", "markdown") ? MANUAL_MARKDOWN
                                                                         : MANUAL_TEXT;

    if (name && !command) {
        return STATUS_USAGE;
    }
    g_autofree char *page = manual_write(command, format);
    fputs(page, stdout);
    return STATUS_OK;
}

static const Flag flags[] = {
    FLAG_FORMAT("text", "man", "markdown"),
    {0},
};

const Subcommand command_help = {
    .name = "help",
    .summary = "Describe a command",
    .description = "Describes a command, as `--help` after it does. Without one it lists the "
                   "commands or, as `man` or `markdown`, prints the whole reference.",
    .example = "build",
    .operands = {"[COMMAND]", .kind = VALUE_COMMAND, .most = 1},
    .flags = flags,
    .run = run,
};
