/* What a linker symbol's name tells. */
#pragma once

#include "base/json.h"

typedef enum {
    CXX_ABI_UNKNOWN,
    CXX_ABI_OLD,
    CXX_ABI_CXX11,
} CxxAbi;

/* In JSON it is true, false or null. */
CxxAbi cxx_abi_from_json(const json_t *flag);
json_t *cxx_abi_to_json(CxxAbi abi);

/* The symbol itself where it is not an Itanium C++ name. */
char *symbol_demangle(const char *symbol);
/* The same for a wheel that nobody vouches for: a symbol stays as it is where its name could be
 * of any length. */
char *symbol_describe(const char *symbol);
/* Whether the name lies in torch's namespaces or C interfaces. */
bool symbol_is_torch(const char *symbol);
/* Whether one of torch's symbols belongs to its stable ABI, the C shim. */
bool symbol_is_stable_torch(const char *symbol);
/* Which std::string its signature holds, if any. */
CxxAbi symbol_cxx_abi(const char *symbol);
