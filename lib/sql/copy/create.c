/* Making new tables, and the schemas, types and sequences that they need. */
#include "copy.h"

static weir__copy_table *user_of(const weir__copy_job *copy, const char *const *object)
{
    return weir__find_table(&copy->source.catalog, object[0], object[1]);
}

static bool is_type(const char *const *object)
{
    return weir__is(object[WEIR__OBJECT_KIND], "TYPE");
}

/* Other SQL refers to it, so its name is never put in lower case. */
static weir__table_name name_of(const weir__copy_job *copy, const char *const *object)
{
    const char *schema = object[WEIR__OBJECT_SCHEMA];

    return (weir__table_name){strcmp(schema, copy->target.catalog.home) == 0 ? "" : schema,
                              object[WEIR__OBJECT_NAME]};
}

/* One that no table uses belongs to the database as a whole. */
static bool is_wanted(const weir__copy_job *copy, const char *const *object)
{
    const weir__copy_table *user = user_of(copy, object);

    return user == NULL ? copy->wanted.count == 0 : user->is_chosen;
}

static bool was_there(weir__copy_job *copy, const char *const *object)
{
    weir__table_name name = name_of(copy, object);

    return weir__has_name(copy, WEIR__OLD_NAMES, name.schema, name.name);
}

static bool is_made(weir__copy_job *copy, const char *const *object)
{
    const weir__copy_table *user = user_of(copy, object);

    return copy->same_system && is_wanted(copy, object) && (user == NULL || weir__is_new(user)) &&
           !was_there(copy, object);
}

void weir__plan_objects(weir__copy_job *copy)
{
    const weir__texts *objects = &copy->source.catalog.objects;

    for (size_t i = 0; i < objects->count; i++) {
        const char *const *object = weir__row_at(objects, i);
        const weir__copy_table *user = user_of(copy, object);
        weir__table_name name = name_of(copy, object);

        if (is_made(copy, object)) {
            weir__take_name(copy, WEIR__NEW_NAMES, name.schema, name.name);
            if (user != NULL && is_type(object))
                weir__find_column(user, object[WEIR__OBJECT_COLUMN])->has_new_type = true;
        } else if (user == NULL && !(copy->same_system && was_there(copy, object))) {
            weir__omit(copy, is_type(object) ? "type" : "sequence", NULL, name.name);
        } else if (copy->same_system && weir__is_new(user)) {
            weir__omit(copy, is_type(object) ? "type" : "sequence", NULL,
                       weir__copy_text(copy, "%s (the target's own is used)", name.name));
        }
    }
}

/* Whether this is the first time that the copy meets the name. */
static bool is_first(weir__copy_job *copy, const char *scope, const char *name)
{
    return weir__take_name(copy, WEIR__MADE_NAMES, scope, name);
}

/* Even IF NOT EXISTS would need the right to make schemas. */
void weir__create_schema(weir__copy_job *copy, const char *schema)
{
    if (schema[0] != '\0' && is_first(copy, schema, "") && !weir__has_schema(copy, schema))
        WEIR__RUN(&copy->target, "CREATE SCHEMA %n", schema);
}

bool weir__has_schema(weir__copy_job *copy, const char *schema)
{
    weir__side *target = &copy->target;
    weir_buffer answer = {0};

    if (schema[0] == '\0' || copy->status != WEIR_OK)
        return true;
    weir__side_check(
        target, target->connection,
        weir__ask_text(target->connection, target->dialect->schema_query, &schema, 1, &answer));

    bool exists = answer.data != NULL;
    weir_buffer_free(&answer);
    return exists;
}

void weir__create_objects(weir__copy_job *copy)
{
    const weir__texts *objects = &copy->source.catalog.objects;

    for (size_t i = 0; i < copy->table_count; i++)
        weir__create_schema(copy, copy->tables[i]->target.schema);
    for (size_t i = 0; i < objects->count; i++) {
        const char *const *object = weir__row_at(objects, i);
        weir__table_name name = name_of(copy, object);

        if (!is_made(copy, object) || !is_first(copy, name.schema, name.name))
            continue;
        weir__create_schema(copy, name.schema);
        WEIR__RUN(&copy->target, "CREATE %s %t %s", object[WEIR__OBJECT_KIND], &name,
                  object[WEIR__OBJECT_SQL]);
    }
}

void weir__finish_objects(weir__copy_job *copy)
{
    const weir__texts *objects = &copy->source.catalog.objects;
    weir__side *target = &copy->target;

    for (size_t i = 0; copy->same_system && i < objects->count; i++) {
        const char *const *object = weir__row_at(objects, i), *owner = object[WEIR__OBJECT_COLUMN];
        const weir__copy_table *user = user_of(copy, object);
        weir__table_name name = name_of(copy, object);

        if (is_type(object) || !is_wanted(copy, object))
            continue;
        if (is_made(copy, object) && owner != NULL && weir__is(name.schema, user->target.schema)) {
            WEIR__RUN(target, "ALTER SEQUENCE %t OWNED BY %t.%n", &name, &user->target,
                      weir__find_column(user, owner)->new_name);
        } else if (was_there(copy, object) && object[WEIR__OBJECT_LAST] != NULL) {
            WEIR__WRITE(target, "%t", &name);
            const char *string = weir__side_string(target, weir__side_take(target));
            WEIR__WRITE(target, target->dialect->move_sequence, string, object[WEIR__OBJECT_LAST]);
            if (weir__side_try(target, false) != NULL)
                weir__omit(copy, "value of a sequence", NULL, name.name);
        }
    }
}

static void write_column(weir__copy_job *copy, const weir__copy_table *table,
                         const weir__copy_column *column)
{
    weir__side *target = &copy->target;
    bool is_inline = weir__target_has(copy, WEIR_COPY_INLINE_KEYS);

    WEIR__WRITE(target, "%n %s", column->new_name, column->type_sql);
    if (column->keeps_collation)
        WEIR__WRITE(target, " COLLATE %s", column->collation);
    if (column->is_computed)
        WEIR__WRITE(target, " %s", column->generation);
    /* An old server would make a column of moments NOT NULL unless it is told otherwise. */
    if (column->not_null)
        WEIR__WRITE(target, " NOT NULL");
    else if (column->design.zoned && !column->is_computed && !is_inline)
        WEIR__WRITE(target, " NULL");
    weir__write_default(copy, table, column);
    if (column->attributes != NULL && copy->same_driver && column->is_own)
        WEIR__WRITE(target, " %s", column->attributes);
    else if (column->attributes != NULL)
        weir__omit(copy, "ON UPDATE", table, column->name);

    if (!column->is_counted || target->copier->counter == NULL)
        return;
    if (is_inline)
        WEIR__WRITE(target, " PRIMARY KEY");
    if (!is_inline || !weir__is(column->counter.kind, "reusing"))
        WEIR__WRITE(target, "%s", target->copier->counter);
}

void weir__write_table(weir__copy_job *copy, const weir__copy_table *table)
{
    const weir_db_dialect *dialect = copy->target.dialect;

    WEIR__WRITE(&copy->target, "%sCREATE TABLE %t (",
                dialect->before_create == NULL ? "" : dialect->before_create, &table->filled);
    for (size_t i = 0; i < table->column_count; i++) {
        WEIR__WRITE(&copy->target, i == 0 ? "" : ", ");
        write_column(copy, table, &table->columns[i]);
    }
    weir__write_inline_keys(copy, table);
    WEIR__WRITE(&copy->target, ")%s",
                copy->same_system && table->options != NULL ? table->options
                                                            : dialect->table_options);
    if (copy->target.copier->counter_option != NULL && weir__next_id(table) != NULL)
        WEIR__WRITE(&copy->target, copy->target.copier->counter_option, weir__next_id(table));
}
