#include "window.h"

#include "sql/common/fingerprint.h"

#include <string.h>

/* In a cursor, this letter takes the place of the guess's state when the key is known. */
enum { KNOWN_KEY = 'k' };

typedef struct row_hashes {
    uint64_t content, identity;
} row_hashes;

typedef struct doubtful_row {
    uint64_t identity;
    const weir_value *values;
} doubtful_row;

const char *weir__next_word(const char *text)
{
    text += strcspn(text, " ");
    return text + (*text != '\0');
}

static bool read_bag(weir__hash_bag *bag, const char **text)
{
    weir__hash_bag_read(bag, *text);
    *text = weir__next_word(*text);
    return weir__hash_bag_seal(bag);
}

bool weir__row_window_recall(weir__row_window *window, const char *text, bool drops_changes)
{
    weir__hash_bag names = {0}, key = {0};

    window->knew_key = *text == KNOWN_KEY;
    if (!window->knew_key)
        weir__key_guess_read(&window->guess, text);
    text = weir__next_word(text);

    bool is_read = read_bag(&names, &text) && read_bag(&key, &text) &&
                   read_bag(&window->contents, &text) && read_bag(&window->identities, &text);

    window->held_key = window->is_all_key = window->knows_key;
    for (size_t i = 0; i < window->width; i++) {
        weir__row_window_column *column = &window->columns[i];
        /* To an upsert, a row with a value in a new column is a changed row. */
        column->was_there = weir__hash_bag_take(&names, column->name) || !drops_changes;
        column->was_key = weir__hash_bag_take(&key, column->name);
        window->held_key &= column->was_key || !column->is_key;
        window->is_all_key &= column->is_key;
    }
    window->lost_column = names.left > 0;
    window->lost_key = key.left > 0;
    window->drops_changes = drops_changes;
    weir__hash_bag_free(&names);
    weir__hash_bag_free(&key);
    return is_read;
}

/* The hashes are sums over the columns, so they survive a change in their order. */
static row_hashes hash_row(const weir__row_window_column *columns, size_t width,
                           const weir_value *row, bool as_before)
{
    row_hashes sums = {0};

    for (size_t i = 0; i < width; i++) {
        const weir__row_window_column *column = &columns[i];
        if (row[i].type == WEIR_NULL || (as_before && !column->was_there))
            continue;

        uint64_t hash = weir__hash_values(column->name, &row[i], 1);
        sums.content += hash;
        sums.identity += (as_before ? column->was_key : column->is_key) ? hash : 0;
    }
    return sums;
}

uint64_t weir__row_window_hash(const weir__row_window_column *columns, size_t width,
                               const weir_value *row, bool by_key)
{
    row_hashes hashes = hash_row(columns, width, row, false);

    for (size_t i = 0; i < width; i++)
        by_key = by_key && !(columns[i].is_key && row[i].type == WEIR_NULL);
    return by_key ? hashes.identity : hashes.content;
}

void weir__row_window_remember(weir__row_window *window, const weir_value *row)
{
    row_hashes hashes = hash_row(window->columns, window->width, row, false);

    weir__hash_spell(hashes.content, &window->new_contents);
    weir__hash_spell(hashes.identity, &window->new_identities);
    /* The two hashes count three times, because their text is copied twice on its way to the
     * target. */
    window->size += (uint64_t)3 * 2 * WEIR__HASH_LETTERS;
}

static weir_status hold(weir__row_window *window, const weir_value *row, uint64_t identity)
{
    weir_value *copy = weir_pool_alloc(&window->pool, window->width, sizeof *copy);

    if (copy == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < window->width; i++) {
        copy[i] = row[i];
        window->size += sizeof *copy;
        if (!weir_value_has_bytes(&row[i]))
            continue;
        copy[i].text = weir_pool_text(&window->pool, row[i].text, row[i].size);
        window->size += row[i].size;
        if (copy[i].text == NULL)
            return WEIR_NO_MEMORY;
    }
    weir_buffer_append(&window->doubtful, &(doubtful_row){identity, copy}, sizeof(doubtful_row));
    weir__hash_bag_add(&window->doubted, identity);
    return window->doubtful.failed ? WEIR_NO_MEMORY : WEIR_OK;
}

/* Whether rows with the same identity are the same row. If no loaded row can be recognized by its
 * content, as after a change of columns, even a poor key is the best there is. */
static bool goes_by_identity(const weir__row_window *window)
{
    if (window->lost_column || (window->is_edited && window->known == 0))
        return true;
    if (window->is_all_key)
        return false;
    return window->knew_key || window->held_key || weir__key_guess_stands(&window->guess);
}

weir_status weir__row_window_judge(weir__row_window *window, const weir_value *row, bool *is_new)
{
    if (!window->knows_key || !window->knew_key)
        weir__key_guess_watch(&window->guess, &row[0], &row[window->cursor]);
    *is_new = window->contents.left == 0;
    if (*is_new)
        return WEIR_OK;

    row_hashes hashes = hash_row(window->columns, window->width, row, true);
    if (weir__hash_bag_take(&window->contents, hashes.content)) {
        weir__hash_bag_take(&window->identities, hashes.identity);
        window->known++;
        return WEIR_OK;
    }

    bool is_alike =
        window->drops_changes && weir__hash_bag_count(&window->identities, hashes.identity) > 0;
    /* The loaded row that had this identity may still come unchanged, which would make this one a
     * new row. So this one waits until all are read. */
    if (is_alike)
        return hold(window, row, hashes.identity);
    *is_new = true;
    return WEIR_OK;
}

weir_status weir__row_window_next_doubtful(weir__row_window *window, const weir_value **row,
                                           bool *is_sure)
{
    const doubtful_row *rows = (const doubtful_row *)window->doubtful.data;
    size_t count = window->doubtful.size / sizeof *rows;

    *row = NULL;
    if (!weir__key_guess_settle(&window->guess) ||
        (window->doubted.counts == NULL && !weir__hash_bag_seal(&window->doubted)))
        return WEIR_NO_MEMORY;
    while (*row == NULL && window->next_doubtful < count) {
        doubtful_row next = rows[window->next_doubtful++];
        bool is_key = goes_by_identity(window);
        uint32_t missing = weir__hash_bag_count(&window->identities, next.identity);

        if (is_key && missing >= weir__hash_bag_count(&window->doubted, next.identity))
            window->changed++;
        else
            *row = next.values;
        *is_sure = missing == 0 || (!is_key && window->is_all_key);
    }
    return WEIR_OK;
}

static void move_word(weir_buffer *word, weir_buffer *text)
{
    weir_buffer_printf(text, " ");
    if (word->size > 0)
        weir_buffer_append(text, word->data, word->size);
    text->failed |= word->failed;
    weir_buffer_free(word);
}

void weir__row_window_spell(weir__row_window *window, weir_buffer *text)
{
    weir_buffer_printf(text, " ");
    if (window->knows_key)
        weir_buffer_printf(text, "%c", KNOWN_KEY);
    else
        weir__key_guess_spell(&window->guess, text);
    for (int only_key = 0; only_key <= 1; only_key++) {
        weir_buffer_printf(text, " ");
        for (size_t i = 0; i < window->width; i++)
            if (!only_key || window->columns[i].is_key)
                weir__hash_spell(window->columns[i].name, text);
    }
    move_word(&window->new_contents, text);
    move_word(&window->new_identities, text);
    weir_buffer_printf(text, "%s", "");
}

void weir__row_window_free(weir__row_window *window)
{
    weir__key_guess_free(&window->guess);
    weir__hash_bag_free(&window->contents);
    weir__hash_bag_free(&window->identities);
    weir__hash_bag_free(&window->doubted);
    weir_buffer_free(&window->doubtful);
    weir_buffer_free(&window->new_contents);
    weir_buffer_free(&window->new_identities);
    weir_pool_free(&window->pool);
    *window = (weir__row_window){0};
}
