#include "base/asset.h"
#include "cli/arguments.h"

#include <stdio.h>

static Status run(const Arguments *arguments, G_GNUC_UNUSED GError **error)
{
    g_autofree char *name = g_strconcat("cli/completion.", arguments_operands(arguments)[0], NULL);

    fputs(asset_text(name), stdout);
    return STATUS_OK;
}

static const Flag flags[] = {{0}};

const Subcommand command_completion = {
    .name = "completion",
    .summary = "Print a shell's completion script",
    .description = "Prints the script that completes commands, flags, their values and files in "
                   "that shell. The script asks the program each time, so a saved copy stays "
                   "right after an upgrade.",
    .example = "bash",
    .operands = {"bash | zsh | fish", "a shell: bash, zsh or fish", .least = 1, .most = 1,
                 .choices = CHOICES("bash", "zsh", "fish")},
    .flags = flags,
    .run = run,
};
