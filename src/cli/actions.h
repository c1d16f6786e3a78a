/* What a build shows in GitHub Actions: folded logs, annotations and a step summary. */
#pragma once

#include "build/run.h"

bool actions_are_watching(void);
/* Prints a line or more so that the runner takes none of it for a command. */
void actions_print(const char *text);
void actions_show_work(const Work *work);
void actions_summarize(const Run *run);
