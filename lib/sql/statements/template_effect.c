/* Finding what a statement does: its verb, the table that it acts on, and the columns in which it
 * stores fields. This is not a full SQL parser, and what it does not recognize stays unknown. */
#include "template_words.h"

/* The next of these keywords outside brackets, or the clause's end. */
static const word *find_outside_brackets(const word *at, const char *keywords)
{
    for (ptrdiff_t depth = 0; !ends_clause(at) && !(depth == 0 && is(at, keywords)); at++)
        depth += is_sign(at, '(') - is_sign(at, ')');
    return at;
}

static weir__verb verb_of(const word *at)
{
    static const struct {
        const char *keywords;
        weir__verb verb;
    } verbs[] = {{"INSERT REPLACE ", WEIR__INSERTS},  {"UPDATE MERGE ", WEIR__UPDATES},
                 {"DELETE ", WEIR__DELETES},          {"SELECT ", WEIR__SELECTS},
                 {"DROP TRUNCATE ", WEIR__DROPS},     {"SET USE ", WEIR__SETS},
                 {"PRAGMA ATTACH ", WEIR__SETS_EARLY}};

    for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++) {
        if (is(at, verbs[i].keywords))
            return verbs[i].verb;
    }
    if (!is(at++, "CREATE "))
        return WEIR__DOES_OTHER;
    while (is(at, "OR REPLACE GLOBAL LOCAL "))
        at++;
    return is(at, "TEMP TEMPORARY ") ? WEIR__MAKES_TEMP : WEIR__DOES_OTHER;
}

/* Whether a word that follows the verb still comes before the table's name. */
static bool is_modifier(const word *at)
{
    if (is(at, "TEMP TEMPORARY GLOBAL LOCAL "))
        return !is(at - 1, "INTO FROM UPDATE TABLE EXISTS ");
    if (is(at - 1, "OR "))
        return at->token.kind == WEIR__TOKEN_WORD;
    return is(at, "OR INTO FROM ONLY TABLE VIEW IF NOT EXISTS IGNORE LOW_PRIORITY HIGH_PRIORITY "
                  "DELAYED QUICK ");
}

/* What follows `(item, ...)`, or NULL if `at` is not at such a list. */
static const word *skip_list(const word *at, bool (*is_item)(const word *at))
{
    if (!is_sign(at, '('))
        return NULL;
    do {
        if (!is_item(++at))
            return NULL;
    } while (is_sign(++at, ','));
    return is_sign(at, ')') ? at + 1 : NULL;
}

/* `at` follows the name of the table. */
static const word *find_plain_row(const word *at)
{
    const word *values = is_sign(at, '(') ? skip_list(at, is_name) : at;
    const word *end =
        values != NULL && is(values, "VALUES ") ? skip_list(values + 1, is_value) : NULL;

    return end != NULL && end[is_sign(end, ';')].token.kind == WEIR__TOKEN_END ? values + 1 : NULL;
}

static bool ends_value(const word *at)
{
    return ends_clause(at) || is_sign(at, ',') || is_sign(at, ')') || is_sign(at, ';') ||
           is(at, "FROM WHERE ON RETURNING ");
}

static void note_column(parser *self, const word *value, const word *name, size_t number)
{
    word *words = (word *)self->words.data;

    if (value->token.kind == WEIR__TOKEN_FIELD && ends_value(value + 1)) {
        words[value - words].stored_in = name;
        words[value - words].stored_at = number;
    }
}

/* `at` follows the name of an INSERT's table. */
static void find_listed_columns(parser *self, const word *at)
{
    const word *names = is_sign(at, '(') ? at : NULL;
    const word *values = names != NULL ? skip_list(names, is_name) : at;

    if (values == NULL || !is(values, "VALUES SELECT "))
        return;
    at = values + (is(values, "VALUES ") && is_sign(values + 1, '('));
    for (size_t number = 1; number == 1 || is_sign(at, ','); number++) {
        const word *name = names != NULL ? names + 2 * number - 1 : NULL;
        if (name != NULL && name >= values)
            return;
        note_column(self, ++at, name, number);
        for (ptrdiff_t depth = 0; !ends_clause(at) && (depth > 0 || !ends_value(at)); at++)
            depth += is_sign(at, '(') - is_sign(at, ')');
    }
}

static void find_assigned_columns(parser *self, const word *at)
{
    for (; !ends_clause(at); at++) {
        if ((is(at, "SET UPDATE ") || is_sign(at, ',')) && is_name(at + 1) && is_sign(at + 2, '='))
            note_column(self, at + 3, at + 1, 0);
    }
}

static bool names_a_table(weir__verb verb)
{
    return verb == WEIR__INSERTS || verb == WEIR__UPDATES || verb == WEIR__DELETES ||
           verb == WEIR__DROPS || verb == WEIR__MAKES_TEMP;
}

weir_status weir__template_find_effect(parser *self, const word *at)
{
    weir__sql_template *template = self->template;
    bool is_bare_insert = is(at, "INSERT ") && is(at + 1, "INTO ");

    if (is(at, "BEGIN START COMMIT END ROLLBACK ABORT "))
        return weir__words_refuse(self, at->token.text.text,
                                  "weir begins and ends the transactions itself; see commit_every");
    if (is(at, "WITH "))
        at = find_outside_brackets(at, "INSERT REPLACE UPDATE MERGE DELETE SELECT ");
    template->verb = verb_of(at);
    template->has_returning = !ends_clause(find_outside_brackets(at, "RETURNING "));
    if (!names_a_table(template->verb))
        return WEIR_OK;

    for (at++; is_modifier(at);)
        at++;
    if (!is_name(at))
        return WEIR_OK;

    weir_status status = weir__words_read_table(self, &at, &template->table);
    self->plain_row = is_bare_insert ? find_plain_row(at) : NULL;
    if (template->verb == WEIR__INSERTS)
        find_listed_columns(self, at);
    find_assigned_columns(self, at);
    return status;
}
