/* The table of commands as a manual. Pure. */
#pragma once

#include "cli/command.h"

typedef enum {
    MANUAL_TEXT,
    MANUAL_MAN,
    MANUAL_MARKDOWN,
} ManualFormat;

/* One command's page. For NULL it is the whole manual or, as text, the list of commands. */
char *manual_write(const Subcommand *command, ManualFormat format);
