#include "os/tree.h"

#include "os/windows/jobs.h"

struct OsTree {
    HANDLE family;
    GHashTable *resident; /* process id -> bytes */
};

OsTree *os_tree_new(void)
{
    OsTree tree = {jobs_open_family(), g_hash_table_new(NULL, NULL)};

    return g_memdup2(&tree, sizeof tree);
}

void os_tree_free(OsTree *tree)
{
    CloseHandle(tree->family);
    g_hash_table_unref(tree->resident);
    g_free(tree);
}

gint64 os_tree_sample(OsTree *tree)
{
    g_autoptr(GArray) ids = jobs_members(tree->family);

    g_hash_table_remove_all(tree->resident);
    gint64 total = (gint64)jobs_member_memory(GetCurrentProcessId()).WorkingSetSize;
    for (guint i = 0; i < ids->len; i++) {
        DWORD id = g_array_index(ids, DWORD, i);
        gsize bytes = jobs_member_memory(id).WorkingSetSize;
        g_hash_table_insert(tree->resident, GUINT_TO_POINTER(id), GSIZE_TO_POINTER(bytes));
        total += (gint64)bytes;
    }
    return total;
}

gint64 os_tree_memory(const OsTree *tree, int process)
{
    g_autoptr(Handle) job = jobs_open_for_child((DWORD)process);
    g_autoptr(GArray) ids = job ? jobs_members(job) : NULL;
    gint64 sum = 0;

    for (guint i = 0; ids && i < ids->len; i++) {
        const void *id = GUINT_TO_POINTER(g_array_index(ids, DWORD, i));
        sum += (gint64)GPOINTER_TO_SIZE(g_hash_table_lookup(tree->resident, id));
    }
    return sum;
}
