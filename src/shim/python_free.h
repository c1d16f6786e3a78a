/* Compiles a file that reaches Python only through torch/extension.h, and uses nothing of it, with
 * a stand-in for torch/python.h. Its object then serves every Python. */
#pragma once

#include "shim/runner.h"

bool python_free_applies(const ShimConfig *config, const Call *call);
/* As stepwise_compile. It compiles the file as written where it must. */
void python_free_compile(const ShimClient *client, const char *why, Outcome *outcome,
                         GError **error);
