#include "cli/format.h"

bool format_is_json(const char *flag, bool *json, GError **error)
{
    *json = g_strcmp0(flag, "json") == 0;
    return *json || !flag || g_str_equal(flag, "text") ||
           fail(error, STATUS_USAGE, "--format is text or json, not '%s'", flag);
}
