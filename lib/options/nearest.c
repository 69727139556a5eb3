/* The distance between two names, for suggesting what a misspelt one meant. */
#include <string.h>
#include <weir/options.h>

/* Longer names are compared by their starts, which bounds the work on a wide header. */
enum { COMPARED = 64 };

/* Letter case, and a space or hyphen for an underscore, are the commonest slips and cost nothing.
 */
static char folded(char letter)
{
    if (letter == ' ' || letter == '-')
        return '_';
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Counts the insertions, deletions, substitutions and swaps of neighbours that turn a into b. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_size = strnlen(a, COMPARED), b_size = strnlen(b, COMPARED);
    unsigned char edits[COMPARED + 1][COMPARED + 1];

    for (size_t j = 0; j <= b_size; j++)
        edits[0][j] = (unsigned char)j;
    for (size_t i = 1; i <= a_size; i++) {
        edits[i][0] = (unsigned char)i;
        for (size_t j = 1; j <= b_size; j++) {
            size_t best = edits[i - 1][j - 1] + (size_t)(folded(a[i - 1]) != folded(b[j - 1]));
            best = least(best, least(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && folded(a[i - 1]) == folded(b[j - 2]) &&
                folded(a[i - 2]) == folded(b[j - 1]))
                best = least(best, (size_t)edits[i - 2][j - 2] + 1);
            edits[i][j] = (unsigned char)best;
        }
    }
    return edits[a_size][b_size];
}

void weir_nearest_offer(weir_nearest *nearest, const char *name)
{
    size_t distance = edit_distance(nearest->wanted, name);
    size_t size = strnlen(name, COMPARED), wanted_size = strnlen(nearest->wanted, COMPARED);
    size_t longer = size > wanted_size ? size : wanted_size;

    /* Someone who writes "delim" means "delimiter", though a short name is fewer edits away. */
    bool is_part = (wanted_size >= 3 && strcasestr(name, nearest->wanted) != NULL) ||
                   (size >= 4 && strcasestr(nearest->wanted, name) != NULL);
    bool is_near = is_part || distance <= (longer + 1) / 3;

    if (is_part)
        distance = least(distance, size > wanted_size ? 2 : 3);
    if (is_near && (nearest->best == NULL || distance < nearest->distance)) {
        nearest->best = name;
        nearest->distance = distance;
    }
}
