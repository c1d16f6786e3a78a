/* The recipes of one run, from files and folders, and the cells that are chosen of them. */
#pragma once

#include "plan/member.h"

typedef struct {
    /* False where one file was named. Its fault is then the error, and its cells go by their ids.
     */
    bool many;
    GPtrArray *members;  /* every Member, each after those that it needs */
    GPtrArray *chosen;   /* those with chosen cells */
    GPtrArray *faulty;   /* those with a fault, unless the choice passes them over */
    GPtrArray *warnings; /* text */
} RecipeSet;

/* A folder stands for each *.yml in it whose name does not start with "_". */
RecipeSet *recipe_set_load(char *const *paths, GError **error);
void recipe_set_free(RecipeSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecipeSet, recipe_set_free)

/* Each member may be NULL. */
typedef struct {
    char *const *only;  /* globs of cell ids, or of RECIPE/CELL */
    const char *source; /* --source, for the one recipe that `only` leaves */
    const PlanInstalled *installed;
    bool with_siblings; /* also choose the cells that the chosen ones need, and their builders */
} Choice;

/* Plans the members, once. To choose no cell is an error. */
bool recipe_set_choose(RecipeSet *set, const Choice *choice, GError **error);

guint recipe_set_count_cells(const RecipeSet *set);
/* [{"recipe", "file", "message"}] for the faulty members. */
json_t *recipe_set_faults_to_json(const RecipeSet *set);
/* The exit code of a command whose sound recipes came to `status`. */
Status recipe_set_status(const RecipeSet *set, Status status);
