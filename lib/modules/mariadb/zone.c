/* Sending moments. MariaDB reads no offsets, and takes each time in the session's zone.
 *
 * Changing that zone would change what now() gives in defaults and triggers. So each moment is sent
 * as the zone's local time, with an offset that the server has given. When the clocks go back, one
 * hour's local times mean the hour before. Rows with such a moment run with the zone fixed at its
 * present offset, in which now() is still the same. Their times with no offset are moved to match.
 */
#include "mariadb.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOT_BITS = 15,
    SLOTS = 1 << SLOT_BITS,
    /* Six days. No zone changes its offset, and changes it back, within that. */
    LONGEST_SPAN = 1 << 19,
    BIAS = 2 * WEIR_DAY_SECONDS, /* keeps the server's answers above zero */
};

/* What the session's zone makes of one second. */
typedef struct maria_probe {
    uint32_t second; /* 0 in an empty slot */
    int32_t offset;
    bool is_repeated; /* its local time is taken for another second */
} maria_probe;

void maria_forget_zone(maria *self)
{
    free(self->zone.probes);
    self->zone.probes = NULL;
    self->zone.probe_count = 0;
}

/* A second after the last that a TIMESTAMP holds gets the offset of that last one. Without the
 * cast to DATETIME, newer MariaDB hands the second on as it is, and never reads its local time. */
static weir_db_result ask(maria *self, maria_probe *probe)
{
    char sql[WEIR_MESSAGE_SIZE];
    uint64_t answer = 0;

    snprintf(sql, sizeof sql,
             "SELECT (TIMESTAMPDIFF(SECOND, '1970-01-01', FROM_UNIXTIME(s)) - s + %d) * 2"
             " + (NOT UNIX_TIMESTAMP(CAST(FROM_UNIXTIME(s) AS DATETIME)) <=> s) FROM (SELECT "
             "CAST(IF(FROM_UNIXTIME(%" PRIu32 ") IS NULL, %d, %" PRIu32 ") AS SIGNED) AS s) t",
             BIAS, probe->second, INT32_MAX, probe->second);
    weir_db_result result = maria_ask_number(self, sql, &answer);
    probe->offset = (int32_t)(answer / 2) - BIAS;
    probe->is_repeated = answer % 2;
    return result;
}

static weir_db_result probe_at(maria *self, uint32_t second, maria_probe *found)
{
    if (self->zone.probe_count > SLOTS / 4 * 3)
        maria_forget_zone(self);
    if (self->zone.probes == NULL && (self->zone.probes = calloc(SLOTS, sizeof *found)) == NULL)
        return weir_db_no_memory(&self->link);

    *found = (maria_probe){.second = second == 0 ? 1 : second};
    size_t slot = (found->second * UINT64_C(0x9E3779B97F4A7C15)) >> (64 - SLOT_BITS);
    for (; self->zone.probes[slot].second != 0; slot = (slot + 1) % SLOTS) {
        if (self->zone.probes[slot].second == found->second) {
            *found = self->zone.probes[slot];
            return WEIR_DB_OK;
        }
    }
    weir_db_result result = ask(self, found);
    if (result == WEIR_DB_OK) {
        self->zone.probes[slot] = *found;
        self->zone.probe_count++;
    }
    return result;
}

/* Halves a span around the moment until its ends agree, so that few seconds are ever asked for. */
static weir_db_result look_up(maria *self, int64_t moment, maria_probe *found)
{
    uint32_t second = moment < 0 ? 0 : moment > UINT32_MAX ? UINT32_MAX : (uint32_t)moment;

    for (uint32_t span = LONGEST_SPAN;; span /= 2) {
        maria_probe last;
        weir_db_result result = probe_at(self, second & ~(span - 1), found);
        if (result == WEIR_DB_OK)
            result = probe_at(self, second | (span - 1), &last);
        if (result != WEIR_DB_OK ||
            (found->offset == last.offset && found->is_repeated == last.is_repeated))
            return result;
    }
}

static bool is_moment(const weir_value *value)
{
    return value->type == WEIR_TIMESTAMP && (value->flags & WEIR_ZONED);
}

static weir_db_result ask_present_offset(maria *self, int32_t *offset)
{
    uint64_t answer = 0;
    char sql[WEIR_MESSAGE_SIZE];

    snprintf(sql, sizeof sql, "SELECT TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW()) + %d", BIAS);
    weir_db_result result = maria_ask_number(self, sql, &answer);
    *offset = (int32_t)answer - BIAS;
    return result;
}

/* The offset with which the session's zone reads a local time. Of two, it takes the earlier. */
static weir_db_result find_local_offset(maria *self, int64_t time, int32_t *offset)
{
    for (int64_t side = -WEIR_DAY_SECONDS; side <= WEIR_DAY_SECONDS;
         side += 2 * (int64_t)WEIR_DAY_SECONDS) {
        maria_probe near, found;
        weir_db_result result = look_up(self, time + side, &near);

        if (result == WEIR_DB_OK)
            result = look_up(self, time - near.offset, &found);
        if (result != WEIR_DB_OK)
            return result;
        *offset = found.offset;
        if (found.offset == near.offset && !found.is_repeated)
            return WEIR_DB_OK;
    }
    return weir_db_fail(&self->link, WEIR_DB_REFUSED,
                        "a time with no offset does not exist in the session's zone");
}

/* Makes a value with no offset mean, at the fixed `offset`, what it means in the session's zone. */
static weir_db_result move_local_time(maria *self, bool is_untyped, int32_t offset,
                                      weir_value *value)
{
    weir_value time = *value;
    int32_t own = offset;

    if (is_untyped && value->type == WEIR_TEXT &&
        !weir_value_read_iso_time(value->text, value->size, &time))
        return WEIR_DB_OK;
    if (time.type != WEIR_TIMESTAMP || is_moment(&time) ||
        !(is_untyped || (time.flags & WEIR_DB_SESSION_TIME)))
        return WEIR_DB_OK;

    weir_db_result result = find_local_offset(self, time.integer, &own);
    if (result != WEIR_DB_OK || own == offset)
        return result;
    if (is_untyped)
        return weir_db_fail(&self->link, WEIR_DB_REFUSED,
                            "beside a moment in the hour that the session's zone repeats, a time "
                            "with no offset could be stored an hour off; give it an offset, or "
                            "put SET time_zone = '+00:00' in initialize");
    value->integer += offset - own;
    return WEIR_DB_OK;
}

static weir_db_result fix_zone(maria *self, int32_t offset)
{
    char sql[WEIR_MESSAGE_SIZE];

    snprintf(sql, sizeof sql, "SET @weir_zone = @@time_zone, time_zone = '%c%02d:%02d'",
             offset < 0 ? '-' : '+', abs(offset) / 3600, abs(offset) / 60 % 60);
    self->zone.is_fixed = mysql_query(self->connection, sql) == 0;
    return self->zone.is_fixed ? WEIR_DB_OK : maria_fail(self, NULL);
}

weir_db_result maria_restore_zone(maria *self, weir_db_result result)
{
    if (!self->zone.is_fixed || result == WEIR_DB_LOST)
        return result;
    self->zone.is_fixed = false;
    return mysql_query(self->connection, "SET time_zone = @weir_zone") == 0
               ? result
               : maria_fail(self, NULL);
}

static weir_db_result localize_row(maria *self, weir_value *row, size_t width, bool *is_repeated)
{
    weir_db_result result = WEIR_DB_OK;

    *is_repeated = false;
    for (size_t i = 0; i < width && result == WEIR_DB_OK; i++) {
        maria_probe found = {0};
        if (is_moment(&row[i])) {
            result = look_up(self, row[i].integer, &found);
            row[i].integer += found.offset;
            *is_repeated |= found.is_repeated;
        }
    }
    return result;
}

weir_db_result maria_localize(maria *self, const weir_db_statement *prepared,
                              const weir_value **values, size_t *count)
{
    const weir_value *given = *values;
    size_t width = prepared->parameter_count, first = 0, rows = 0;
    bool need_fixed = false;

    while (first < *count * width && !is_moment(&given[first]))
        first++;
    if (first == *count * width)
        return WEIR_DB_OK;
    weir_db_result earlier = maria_drain(&self->link); /* as the server may have to be asked */
    if (earlier != WEIR_DB_OK)
        return earlier;
    weir_value *local =
        (weir_value *)weir_buffer_reserve(&self->zone.values, *count * width * sizeof *local);
    if (local == NULL)
        return weir_db_no_memory(&self->link);

    /* Once one row needs the fixed zone, it is for those that follow it with the same need. */
    for (bool is_repeated; rows < *count; rows++) {
        memcpy(local + rows * width, given + rows * width, width * sizeof *local);
        weir_db_result result = localize_row(self, local + rows * width, width, &is_repeated);
        if (result != WEIR_DB_OK)
            return result;
        if (rows > 0 && is_repeated != need_fixed)
            break;
        need_fixed = is_repeated;
    }
    *values = local;
    *count = rows;
    if (!need_fixed)
        return WEIR_DB_OK;

    int32_t offset = 0;
    weir_db_result result = ask_present_offset(self, &offset);
    for (size_t i = 0; i < rows * width && result == WEIR_DB_OK; i++) {
        if (is_moment(&given[i]))
            local[i].integer = given[i].integer + offset;
        else
            result = move_local_time(self, prepared->is_untyped, offset, &local[i]);
    }
    return result == WEIR_DB_OK ? fix_zone(self, offset) : result;
}
