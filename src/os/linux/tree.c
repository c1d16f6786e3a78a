#include "os/tree.h"

#include "os/linux/tree_kill.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    int parent;
    gint64 own, total;
} Member;

struct OsTree {
    GHashTable *members;   /* process id -> Member */
    GHashTable *strangers; /* ids that were not ours last time, and need no second look */
};

static GHashTable *members_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

OsTree *os_tree_new(void)
{
    OsTree *tree = g_new(OsTree, 1);

    *tree = (OsTree){members_new(), g_hash_table_new(NULL, NULL)};
    return tree;
}

void os_tree_free(OsTree *tree)
{
    g_hash_table_unref(tree->members);
    g_hash_table_unref(tree->strangers);
    g_free(tree);
}

static Member *member_read(int id)
{
    enum {
        PARENT_FIELD = 4,
        RESIDENT_FIELD = 24
    };
    char text[1024];

    g_snprintf(text, sizeof text, "/proc/%d/stat", id);
    int descriptor = open(text, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return NULL;
    }
    ssize_t size = read(descriptor, text, sizeof text - 1);
    close(descriptor);
    text[MAX(size, 0)] = '\0';

    /* The second field is the program's name, which may hold spaces and brackets. */
    const char *field = strrchr(text, ')');
    Member member = {0};
    for (int number = 3; field && (field = strchr(field + 1, ' ')); number++) {
        if (number == PARENT_FIELD) {
            member.parent = (int)strtol(field, NULL, 10);
        } else if (number == RESIDENT_FIELD) {
            member.own = strtoll(field, NULL, 10) * sysconf(_SC_PAGESIZE);
            return g_memdup2(&member, sizeof member);
        }
    }
    return NULL;
}

static Member *member_find(GHashTable *members, int id)
{
    return g_hash_table_lookup(members, GINT_TO_POINTER(id));
}

/* Follows the parents to us, or else to the first one that was not read. */
static int ancestor(GHashTable *members, int id, int self)
{
    const Member *member;

    for (guint left = g_hash_table_size(members);
         left > 0 && id != self && (member = member_find(members, id)); left--) {
        id = member->parent;
    }
    return id;
}

gint64 os_tree_sample(OsTree *tree)
{
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    g_autoptr(GHashTable) known = g_steal_pointer(&tree->strangers);
    int self = getpid();
    const char *name;

    tree->strangers = g_hash_table_new(NULL, NULL);
    g_hash_table_remove_all(tree->members);
    while (proc && (name = g_dir_read_name(proc))) {
        int id = (int)strtol(name, NULL, 10);
        Member *member;
        if (g_hash_table_contains(known, GINT_TO_POINTER(id))) {
            g_hash_table_add(tree->strangers, GINT_TO_POINTER(id));
        } else if (id > 0 && (member = member_read(id))) {
            g_hash_table_insert(tree->members, GINT_TO_POINTER(id), member);
        }
    }

    g_autoptr(GList) ids = g_hash_table_get_keys(tree->members);
    for (GList *item = ids; item; item = item->next) {
        int id = GPOINTER_TO_INT(item->data);
        int top = ancestor(tree->members, id, self);
        if (top != self) {
            /* A chain that breaks at a process which just ended proves nothing yet. */
            if (top == 0 || g_hash_table_contains(tree->strangers, GINT_TO_POINTER(top))) {
                g_hash_table_add(tree->strangers, item->data);
            }
            g_hash_table_remove(tree->members, item->data);
            continue;
        }
        Member *member = member_find(tree->members, id);
        gint64 own = member->own;
        for (member->total += own; id != self; member->total += own) {
            id = member->parent;
            member = member_find(tree->members, id);
        }
    }
    return os_tree_memory(tree, self);
}

gint64 os_tree_memory(const OsTree *tree, int process)
{
    const Member *member = member_find(tree->members, process);

    return member ? member->total : 0;
}

void tree_kill(const OsTree *tree)
{
    g_autoptr(GList) ids = g_hash_table_get_keys(tree->members);

    for (GList *item = ids; item; item = item->next) {
        if (GPOINTER_TO_INT(item->data) != getpid()) {
            kill(GPOINTER_TO_INT(item->data), SIGKILL);
        }
    }
}
