#include "os/traits.h"

#include <glib.h>

bool os_is_windows(void)
{
    return false;
}

const char *os_program_suffix(void)
{
    return "";
}

const char *os_cache_folder(void)
{
    return g_get_user_cache_dir();
}
