/* Answers a whole call from the store, without running any program. */
#pragma once

#include "shim/runner.h"

/* Everything that a call's key stands for, a line each. */
char *recall_description(const Setup *setup, const Call *call);

/* Writes the call's object and fills in the outcome. Otherwise returns false, with *why. */
bool recall_find(const Talk *talk, const char *description, Outcome *outcome, char **why);
bool recall_keep(const Talk *talk, const char *description, const Outcome *outcome, GError **error);
