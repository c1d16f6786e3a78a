/* A wheel that holds libraries for several torch versions, and none for the machine's. */
#pragma once

#include "audit/evidence.h"

/* That is a problem, unless they lie in a second package beside the project's own. That package
 * then gets a note, and its libraries leave `loaded`. `torch` is a version, or NULL. */
void torch_choice_judge(const Evidence *evidence, GPtrArray *loaded, const char *torch,
                        json_t *problems, json_t *notes);
