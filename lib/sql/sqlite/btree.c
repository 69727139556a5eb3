/* Rows are gathered into runs, whose leaves helper threads fill and write. The interior pages are
 * few, and are made here, between the runs, as each becomes full. So memory does not grow with
 * the table. */
#include "btree.h"

enum { INTERIOR_KIND = 5, MOST_PAGES = 1073741823 /* SQLite's own default */ };

typedef struct weir__btree_level level;

/* Makes the parent of the level's first `count` children, and hands it to the level above. The last
 * child has no cell: it is named in the header. */
static weir_status write_parent(weir__btree *tree, level *below, size_t count, weir_error *error)
{
    char page[WEIR__PAGE_SIZE] = {0}, *pointer = page + WEIR__INTERIOR_HEADER;
    const weir__child *last = &below->children[count - 1];
    size_t content = sizeof page;

    for (const weir__child *child = below->children; child < last; child++) {
        content -= WEIR__PAGE_NUMBER_SIZE + weir__varint_size(child->last_row);
        weir__put_varint(weir__put_number(page + content, child->page, WEIR__PAGE_NUMBER_SIZE),
                         child->last_row);
        pointer = weir__put_number(pointer, content, WEIR__CELL_POINTER_SIZE);
    }
    weir__put_page_header(page, INTERIOR_KIND, count - 1, content);
    weir__put_number(page + WEIR__INTERIOR_HEADER - WEIR__PAGE_NUMBER_SIZE, last->page,
                     WEIR__PAGE_NUMBER_SIZE);

    uint64_t number = tree->leaves.last_page = weir__page_after(tree->leaves.last_page);
    below[1].children[below[1].count++] = (weir__child){number, last->last_row};
    below->count -= count;
    for (size_t i = 0; i < below->count; i++)
        below->children[i] = below->children[count + i];
    return weir_disk_attach(tree->disk, weir__page_offset(number), page, sizeof page, error);
}

/* An interior page needs two children, so two always stay behind for a level's last page. */
static weir_status add_leaf(weir__btree *tree, weir__child leaf, weir_error *error)
{
    weir_status status = WEIR_OK;
    level *at = tree->levels;

    at->children[at->count++] = leaf;
    for (; at->count == WEIR__MOST_CHILDREN && status == WEIR_OK; at++)
        status = write_parent(tree, at, WEIR__MOST_CHILDREN - 2, error);
    return status;
}

static size_t run_size(const weir__btree *tree)
{
    return (tree->leaves.last_page - tree->before_run.last_page) * WEIR__PAGE_SIZE;
}

static weir_status end_run(weir__btree *tree, weir_error *error)
{
    weir_buffer *full = &tree->run_leaves;

    weir__leaves_close(&tree->leaves, full);
    if (full->failed)
        return weir_error_no_memory(error);
    if (tree->leaves.last_page >= MOST_PAGES - WEIR__MOST_LEVELS - full->size / sizeof(weir__child))
        return weir_error_set(error, WEIR_FAILED, "%s: the table is too large for a SQLite file",
                              tree->name);

    weir_disk_range range = {weir__page_offset(tree->before_run.last_page + 1), run_size(tree),
                             tree->before_run.last_row};
    weir_status status = weir_disk_send(tree->disk, range, error);
    const weir__child *leaves = (const weir__child *)full->data;
    for (size_t i = 0; i < full->size / sizeof *leaves && status == WEIR_OK; i++)
        status = add_leaf(tree, leaves[i], error);
    full->size = 0;
    tree->before_run = tree->leaves;
    return status;
}

weir_status weir__btree_add(weir__btree *tree, weir_buffer *group, weir_error *error)
{
    weir__leaves_plan(&tree->leaves, group->data, &tree->run_leaves);

    weir_status status = weir_disk_add(tree->disk, group, error);
    return status == WEIR_OK && run_size(tree) >= WEIR_DISK_RANGE ? end_run(tree, error) : status;
}

/* Only the top level can have fewer than two children, and its one child is the root. */
weir_status weir__btree_finish(weir__btree *tree, weir_error *error)
{
    weir_status status = tree->leaves.used > 0 ? end_run(tree, error) : WEIR_OK;

    for (level *at = tree->levels; at->count > 1 && status == WEIR_OK; at++)
        status = write_parent(tree, at, at->count, error);
    return status == WEIR_OK ? weir_disk_drain(tree->disk, error) : status;
}

void weir__btree_free(weir__btree *tree)
{
    weir_buffer_free(&tree->run_leaves);
}
