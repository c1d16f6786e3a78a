/* Decisions about the addresses of git repositories. */
#pragma once

#include "base/error.h"

/* The folder that a path or a file:// URL names; NULL for a repository on a server. */
char *address_folder(const char *address);
/* Whether the address is one of a server: HTTP, git's own protocol, or SSH in either form. */
bool address_is_remote(const char *address);
/* A submodule's address, which "./" or "../" makes relative to its parent's. */
char *address_resolve(const char *parent, const char *address);
/* The token from the environment that may go to `address`, or NULL. `source` is the address that
 * the user gave: a submodule on another server gets nothing that was meant for it. */
const char *address_token(const char *address, const char *source, char **environment);
