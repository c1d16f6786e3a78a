/* What a linker symbol's name tells. */
#pragma once

#include "wheel/label.h"

/* The symbol itself where it is not an Itanium C++ name. */
char *symbol_demangle(const char *symbol);
/* The same for a wheel that nobody vouches for: a symbol stays as it is where its name could be
 * of any length. */
char *symbol_describe(const char *symbol);
/* Whether the name lies in torch's namespaces or C interfaces. */
bool symbol_is_torch(const char *symbol);
/* Which std::string its signature holds, if any. */
CxxAbi symbol_cxx_abi(const char *symbol);
