/* What keys ask of their columns' types. */
#include "copy.h"

enum { FIXED_PART_ROOM = 8, UUID_LENGTH = 36 };

bool weir__is_string(const weir_declaration *design)
{
    return (design->type == WEIR_TEXT && design->kind != WEIR_KIND_TIME) ||
           design->type == WEIR_BYTES || design->type == WEIR_NULL;
}

static uint32_t room_of(const weir__copy_column *column)
{
    const weir_declaration *design = &column->design;

    if (!weir__is_string(design))
        return FIXED_PART_ROOM;
    if (design->kind == WEIR_KIND_UUID)
        return UUID_LENGTH;
    return design->length == 0 || design->length > WEIR__KEY_ROOM ? WEIR__KEY_ROOM + 1
                                                                  : design->length;
}

/* The columns that are too long for an equal share divide what the others leave. */
static void shorten(weir__copy_column *const *columns, size_t count, bool must)
{
    uint32_t total = 0, left = WEIR__KEY_ROOM, long_ones = 0;

    for (size_t i = 0; i < count; i++) {
        uint32_t room = room_of(columns[i]);
        total += room;
        long_ones += room > WEIR__KEY_ROOM / count;
        left -= room > WEIR__KEY_ROOM / count ? 0 : room;
    }
    for (size_t i = 0; i < count; i++) {
        weir__copy_column *column = columns[i];
        uint32_t room = room_of(column);

        if (column->is_own || !weir__is_string(&column->design) ||
            column->design.kind == WEIR_KIND_UUID)
            continue;
        if (total > WEIR__KEY_ROOM && room > WEIR__KEY_ROOM / count && room > left / long_ones)
            room = left / long_ones;
        if (column->key_length == 0 || room < column->key_length)
            column->key_length = room;
        column->must_be_short |= must;
    }
}

void weir__shorten_keys(weir__copy_job *copy)
{
    const weir__copy_catalog *catalog = &copy->source.catalog;

    for (size_t i = 0; i < copy->table_count; i++) {
        for (size_t j = 0; j < copy->tables[i]->index_count; j++) {
            const weir__copy_index *index = &copy->tables[i]->indexes[j];
            weir__copy_column **columns =
                weir__copy_alloc(copy, index->part_count, sizeof(weir__copy_column *));

            if (columns == NULL || index->new_name == NULL || !index->is_unique || !index->is_plain)
                continue;
            for (size_t k = 0; k < index->part_count; k++)
                columns[k] = index->parts[k].column;
            shorten(columns, index->part_count, index->is_primary);
        }
    }
    for (size_t i = 0; i < catalog->key_count; i++) {
        const weir__foreign_key *key = &catalog->keys[i];
        size_t count = key->columns.count;
        weir__copy_column **columns = weir__copy_alloc(copy, count, sizeof(weir__copy_column *));

        if (columns == NULL || key->new_name == NULL)
            continue;
        for (size_t k = 0; k < count; k++) {
            columns[k] = weir__find_column(key->child, key->columns.names[k]);
            weir__find_column(key->parent, key->referred.names[k])->must_be_short = true;
        }
        shorten(columns, count, true);
    }
}

static unsigned bits_of(const weir_declaration *integer)
{
    return integer->bits == 0 ? 64 : integer->bits;
}

/* A server wants a foreign key's columns to have their parents' types. A value that then does not
 * fit had no parent. Returns whether the column has changed. */
static bool follow(weir__copy_column *child, const weir__copy_column *parent)
{
    const weir_declaration *own = &child->design, *other = &parent->design;

    if (child->is_own || parent->is_own ||
        (own->type == other->type && own->zoned == other->zoned &&
         (own->type != WEIR_INTEGER ||
          (bits_of(own) == bits_of(other) && own->is_unsigned == other->is_unsigned))))
        return false;
    child->design = *other;
    return true;
}

void weir__follow_parents(const weir__copy_job *copy)
{
    const weir__copy_catalog *catalog = &copy->source.catalog;
    bool changed = true;

    for (size_t round = 0; changed && round < catalog->key_count; round++) {
        changed = false;
        for (size_t i = 0; i < catalog->key_count; i++) {
            const weir__foreign_key *key = &catalog->keys[i];

            for (size_t k = 0; key->new_name != NULL && k < key->columns.count; k++) {
                const weir__copy_column *parent =
                    weir__find_column(key->parent, key->referred.names[k]);

                if (weir__is_new(key->parent) || parent->design.type == WEIR_INTEGER)
                    changed |= follow(weir__find_column(key->child, key->columns.names[k]), parent);
            }
        }
    }
}
