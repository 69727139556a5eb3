#include "column_samples.h"

#include <math.h>
#include <stdlib.h>

#define HARD_TEXT \
    "''", "' '", "' a '", "'007'", "'1.10'", "'NULL'", "'=1+1'", "'2024-01-01'", "'<a>&\"é😀'"

static const column_sample sqlite_samples[] = {
    {"INTEGER",
     FAMILY_INTEGER,
     {"7", "-9223372036854775808", "9223372036854775807", "9007199254740993"}},
    {"INT", FAMILY_NUMBER, {"NULL", "1", "1.5", "'abc'", "'1.2.3'"}},
    {"REAL", FAMILY_DOUBLE, {"0.1", "1e308", "5e-324", "0.30000000000000004", "-0.0", "1e22"}},
    {"DOUBLE", FAMILY_NUMBER, {"2.5", "9e999", "-9e999"}},
    {"NUMERIC", FAMILY_NUMBER, {"12", "0.1", "123456789012345678"}},
    {"NUMERIC(10,2)", FAMILY_DECIMAL, {"0.1", "250", "-99999999.99"}},
    {"DECIMAL(5,2)", FAMILY_NUMBER, {"1.5", "0.1 + 0.2", "123456.789"}},
    {"TEXT", FAMILY_TEXT, {"'a'", HARD_TEXT, "'a' || char(0) || 'b'", "char(13, 10, 9, 1)"}},
    {"VARCHAR(3)", FAMILY_OTHER, {"'abc'", "'longer'"}},
    {"BLOB", FAMILY_BYTES, {"x'00ff'", "x''", "x'5c7830'"}},
    {"BOOLEAN", FAMILY_NUMBER, {"1", "0"}},
    {"DATE", FAMILY_DATE, {"'2024-02-29'", "'0001-01-01'", "'9999-12-31'"}},
    {"DATETIME", FAMILY_TIMESTAMP, {"'2024-01-31 15:04:05'", "'2024-01-31T15:04:05.123456'"}},
    {"UUID", FAMILY_OTHER, {"'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"}},
    {"", FAMILY_OTHER, {"'a'", "'007'", "''"}},
    {0},
};

static const column_sample postgres_samples[] = {
    {"smallint", FAMILY_INTEGER, {"7", "-32768", "32767"}},
    {"integer", FAMILY_INTEGER, {"7", "-2147483648", "2147483647"}},
    {"bigint",
     FAMILY_INTEGER,
     {"7", "'-9223372036854775808'", "9223372036854775807", "9007199254740993"}},
    {"numeric",
     FAMILY_DECIMAL,
     {"1.50", "1.5", "'NaN'", "'Infinity'", "'-Infinity'", "1e100", "1e-100"}},
    {"numeric(10,2)", FAMILY_DECIMAL, {"250.00", "-99999999.99", "0", "'NaN'"}},
    {"numeric(38,10)", FAMILY_DECIMAL, {"1.5", "1234567890123456789012345678.0123456789"}},
    {"real",
     FAMILY_SINGLE,
     {"0.1", "'NaN'", "'-Infinity'", "'-0'", "'3.4028235e38'", "'1e-45'", "16777216"}},
    {"double precision",
     FAMILY_DOUBLE,
     {"0.1", "'NaN'", "'Infinity'", "'-0'", "'1.7976931348623157e308'", "'5e-324'",
      "0.30000000000000004", "'1e23'"}},
    {"money", FAMILY_OTHER, {"1000.5", "'-92233720368547758.08'"}},
    {"boolean", FAMILY_OTHER, {"true", "false"}},
    {"text",
     FAMILY_TEXT,
     {"'a'", HARD_TEXT, "'\\.'", "'\\x00'", "E'a\\r\\n\\t\\x01'", "'_x0041_'"}},
    {"varchar(5)", FAMILY_OTHER, {"'abc'", "'ab   '", "'😀😀😀😀😀'", "''"}},
    {"char(5)", FAMILY_OTHER, {"'ab'", "'abcde'", "' a'", "''"}},
    {"\"char\"", FAMILY_OTHER, {"'a'", "''", "'\\377'"}},
    {"name", FAMILY_OTHER, {"'a'", "repeat('a', 63)"}},
    {"bytea", FAMILY_BYTES, {"'\\x00ff'", "''", "'\\x5c7830'", "'abcd'"}},
    {"date",
     FAMILY_DATE,
     {"'2024-02-29'", "'0001-01-01'", "'9999-12-31'", "'infinity'", "'-infinity'",
      "'0044-03-15 BC'", "'12345-01-01'", "'1900-02-28'"}},
    {"timestamp",
     FAMILY_TIMESTAMP,
     {"'2024-01-31 15:04:05'", "'2024-03-31 02:30:00.000001'", "'infinity'",
      "'0044-03-15 12:00:00.5 BC'", "'294276-12-31 23:59:59.999999'",
      "'9999-12-31 23:59:59.999999'"}},
    {"timestamptz",
     FAMILY_TIMESTAMP,
     {"'2024-06-01 12:00:00+02'", "'2024-10-27 00:30Z'", "'2024-10-27 01:30Z'", "'-infinity'",
      "'0044-03-15 00:00Z BC'", "'0001-01-01 00:00Z'", "'0001-12-31 23:59Z BC'",
      "'1850-01-01 00:00Z'", "'9999-12-31 23:59Z'"}},
    {"timestamptz(0)",
     FAMILY_OTHER,
     {"'2024-06-01 12:00Z'", "'2024-10-27 00:30Z'", "'2024-10-27 01:30Z'",
      "'1970-01-01 00:00:01Z'"}},
    {"timestamptz(3)",
     FAMILY_OTHER,
     {"'2024-06-01 12:00:00.125Z'", "'1900-01-01 00:00Z'", "'9999-12-31 00:00Z'"}},
    {"time", FAMILY_OTHER, {"'15:04:05'", "'24:00:00'", "'00:00:00.000001'"}},
    {"timetz", FAMILY_OTHER, {"'15:04:05+02'", "'00:00:00-15:59'"}},
    {"interval",
     FAMILY_OTHER,
     {"'3 days'", "'-1 day -2 hours'", "'-1 year +2 days -00:00:00.000001'", "'178000000 years'",
      "'0'"}},
    {"interval year to month", FAMILY_OTHER, {"'1-2'", "'0'"}},
    {"uuid",
     FAMILY_OTHER,
     {"'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "'00000000-0000-0000-8000-000000000000'"}},
    {"json",
     FAMILY_JSON,
     {"'{\"a\":[1,null]}'", "' {\"b\": 1,\n \"b\": 1e400} '", "'\"123\"'", "'123'", "'null'",
      "'\"\"'", "'[ ]'"}},
    {"jsonb",
     FAMILY_JSON,
     {"'{\"a\": [1, null]}'", "'\"123\"'", "'1.10'", "'null'", "'true'", "'\"\"'", "'{}'"}},
    {"xml", FAMILY_OTHER, {"'<a>b</a>'", "''"}},
    {"bit(4)", FAMILY_OTHER, {"'1010'", "'0001'"}},
    {"bit varying(9)", FAMILY_OTHER, {"'101'", "'0'", "''"}},
    {"inet", FAMILY_OTHER, {"'192.0.2.1'", "'2001:db8::1/64'"}},
    {"cidr", FAMILY_OTHER, {"'192.0.2.0/24'"}},
    {"macaddr", FAMILY_OTHER, {"'08:00:2b:01:02:03'"}},
    {"macaddr8", FAMILY_OTHER, {"'08:00:2b:01:02:03:04:05'"}},
    {"point", FAMILY_OTHER, {"'(0.1,-2)'", "'(NaN,1e300)'", "'(0,-0)'"}},
    {"line", FAMILY_OTHER, {"'{1,0,0.5}'"}},
    {"lseg", FAMILY_OTHER, {"'[(0,0),(1,1)]'"}},
    {"box", FAMILY_OTHER, {"'(1,1),(0,0)'"}},
    {"path", FAMILY_OTHER, {"'[(0,0),(1,1)]'"}},
    {"polygon", FAMILY_OTHER, {"'((0,0),(1,1),(2,0))'"}},
    {"circle", FAMILY_OTHER, {"'<(0,0),0>'"}},
    {"tsvector", FAMILY_OTHER, {"'a:1 b:2'", "''"}},
    {"tsquery", FAMILY_OTHER, {"'a & !b'"}},
    {"oid", FAMILY_OTHER, {"7", "4294967295"}},
    {"pg_lsn", FAMILY_OTHER, {"'16/B374D848'"}},
    {"integer[]", FAMILY_OTHER, {"'{1,2}'", "'{}'", "'[0:1]={NULL,0}'", "'{{1},{2}}'"}},
    {"text[]", FAMILY_OTHER, {"'{a,b}'", "ARRAY['', NULL, 'NULL', '\"\\']"}},
    {"date[]", FAMILY_OTHER, {"'{2024-01-01}'", "'{infinity,\"0044-03-15 BC\"}'"}},
    {"timestamptz[]",
     FAMILY_OTHER,
     {"'{\"2024-01-01 00:30+01\"}'", "'[2:3]={\"0044-03-15 00:00Z BC\",infinity}'"}},
    {"int4range", FAMILY_OTHER, {"'[1,5)'", "'empty'", "'(,)'"}},
    {"nummultirange", FAMILY_OTHER, {"'{[1.10,2],(3,)}'", "'{}'"}},
    {"tstzrange", FAMILY_OTHER, {"'[2024-01-01 10:00:00.5Z,)'", "'[1850-01-01 00:00Z,infinity]'"}},
    {"mood", FAMILY_OTHER, {"'glad'", "'007'"}},
    {"pair", FAMILY_OTHER, {"'(1,a)'", "'(,)'"}},
    {0},
};

enum { NOT_IN_MYSQL = 2 }; /* the first ones */

static const column_sample mariadb_samples[] = {
    {"UUID", FAMILY_OTHER, {"'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"}},
    {"INET6", FAMILY_OTHER, {"'2001:db8::1'", "'::ffff:192.0.2.1'"}},
    {"TINYINT", FAMILY_NUMBER, {"7", "-128", "127"}},
    {"BOOLEAN", FAMILY_NUMBER, {"1", "5"}},
    {"TINYINT UNSIGNED", FAMILY_NUMBER, {"7", "255"}},
    {"SMALLINT", FAMILY_INTEGER, {"7", "-32768"}},
    {"SMALLINT UNSIGNED", FAMILY_NUMBER, {"7", "65535"}},
    {"MEDIUMINT UNSIGNED", FAMILY_NUMBER, {"7", "16777215"}},
    {"INT", FAMILY_INTEGER, {"7", "-2147483648"}},
    {"INT(5) ZEROFILL", FAMILY_NUMBER, {"42", "0", "4294967295"}},
    {"BIGINT", FAMILY_INTEGER, {"7", "-9223372036854775808", "9007199254740993"}},
    {"BIGINT UNSIGNED", FAMILY_NUMBER, {"7", "18446744073709551615"}},
    {"DECIMAL(10,2)", FAMILY_DECIMAL, {"250.00", "-99999999.99"}},
    {"DECIMAL(6,2) ZEROFILL", FAMILY_NUMBER, {"1.5", "0.05"}},
    {"DECIMAL(65,30)",
     FAMILY_DECIMAL,
     {"1.5", "12345678901234567890123456789012345.123456789012345678901234567891"}},
    {"FLOAT", FAMILY_SINGLE, {"0.1", "3.402823466e38", "1.2345678", "1e-38"}},
    {"DOUBLE", FAMILY_DOUBLE, {"0.1", "1.7976931348623157e308", "5e-324", "0.30000000000000004"}},
    {"DOUBLE(7,2)", FAMILY_NUMBER, {"1.1", "-99999.99"}},
    {"BIT(1)", FAMILY_NUMBER, {"1", "0"}},
    {"BIT(8)", FAMILY_NUMBER, {"49", "255"}},
    {"BIT(64)", FAMILY_NUMBER, {"5", "18446744073709551615"}},
    {"CHAR(5)", FAMILY_OTHER, {"'ab'", "' a'", "''"}},
    {"VARCHAR(5) CHARACTER SET latin1", FAMILY_OTHER, {"'äö'", "'ab   '"}},
    {"TINYTEXT", FAMILY_OTHER, {"'a'", "REPEAT('a', 255)"}},
    {"TEXT CHARACTER SET utf8mb4", FAMILY_TEXT, {"'a'", HARD_TEXT, "'a\\0b'", "'\\r\\n\\\\'"}},
    {"MEDIUMTEXT", FAMILY_OTHER, {"'a'", "REPEAT('a', 70000)"}},
    {"LONGTEXT COLLATE utf8mb4_bin", FAMILY_OTHER, {"'a'", "'{}'"}},
    {"BINARY(3)", FAMILY_BYTES, {"'abc'", "'a'"}},
    {"VARBINARY(9)", FAMILY_BYTES, {"x'00ff'", "''"}},
    {"BLOB", FAMILY_BYTES, {"x'00ff'", "''", "x'5c7830'"}},
    {"ENUM('a','it''s','1','')", FAMILY_OTHER, {"'a'", "'it''s'", "'1'", "''"}},
    {"SET('a','b','c')", FAMILY_OTHER, {"'a,c'", "''"}},
    {"DATE", FAMILY_DATE, {"'2024-02-29'", "0", "'2024-00-00'", "'0000-01-01'", "'9999-12-31'"}},
    {"DATETIME(6)",
     FAMILY_TIMESTAMP,
     {"'2024-01-31 15:04:05'", "0", "'9999-12-31 23:59:59.999999'", "'2024-03-31 02:30:00'"}},
    {"TIMESTAMP(3) NULL",
     FAMILY_OTHER,
     {"'2024-06-01 12:00:00'", "0", "'1970-01-01 00:00:01'", "'2038-01-19 03:14:07.999'",
      "'2024-10-27 00:30:00'", "'2024-10-27 01:30:00'"}},
    {"TIME(6)",
     FAMILY_OTHER,
     {"'15:04:05'", "'-838:59:59'", "'100:00:00.5'", "'-00:00:00.000001'"}},
    {"YEAR", FAMILY_NUMBER, {"2024", "0", "1901"}},
    {"JSON", FAMILY_JSON, {"'{\"a\":[1,null]}'", "'{\"b\": 1, \"b\": 2}'", "'\"123\"'", "'null'"}},
    {"POINT", FAMILY_BYTES, {"POINT(0.1, -2)"}},
    {"GEOMETRY", FAMILY_BYTES, {"ST_GeomFromText('LINESTRING(0 0, 1 1)', 4326)"}},
    {0},
};

const column_sample *column_samples(const database *db)
{
    if (db->kind == MARIADB)
        return mariadb_samples + (db->is_mysql ? NOT_IN_MYSQL : 0);
    return db->kind == SQLITE ? sqlite_samples : postgres_samples;
}

static int draw(test_random *random, int least, int most)
{
    return least + (int)test_random_below(random, (uint64_t)((int64_t)most - least + 1));
}

static const char *draw_text(test_random *random)
{
    static const char *const pieces[] = {"a",  " ", "0", ".", ",", "\"", "''",
                                         "\n", "é", "😀", "<", "e", "-",  "{"};
    const char *text = "";

    for (int count = draw(random, 1, 6); count > 0; count--)
        text = test_format("%s%s", text,
                           pieces[test_random_below(random, sizeof pieces / sizeof *pieces)]);
    return test_format("'%s'", text);
}

static const char *draw_date(test_random *random)
{
    int year = draw(random, 1000, 9999), month = draw(random, 1, 12);

    return test_format("%d-%02d-%02d", year, month, draw(random, 1, 28));
}

const char *column_sample_draw(sample_family family, test_random *random)
{
    int number = draw(random, -32768, 32767), second = draw(random, 0, 59);
    double fraction = (double)(test_random_next(random) >> 11) * 0x1p-53;

    switch (family) {
    case FAMILY_INTEGER:
        return test_format("%d", number);
    case FAMILY_DECIMAL:
        return test_format("%d.%02d", number, second);
    case FAMILY_SINGLE:
        return test_format("%.9e", (double)(float)ldexp(fraction, number % 100));
    case FAMILY_DOUBLE:
        return test_format("%.17e", ldexp(fraction, number % 900));
    case FAMILY_TEXT:
        return draw_text(random);
    case FAMILY_DATE:
        return test_format("'%s'", draw_date(random));
    case FAMILY_TIMESTAMP:
        return test_format("'%s 23:%02d:00.%06d'", draw_date(random), second,
                           (int)(fraction * 1e6));
    default:
        return NULL;
    }
}

const char *place_with_summer_time(database *db)
{
    setenv("PGTZ", "Europe/Berlin", 1);
    if (db->kind != MARIADB)
        return db->place;
    db_run(db, "INSERT IGNORE INTO mysql.time_zone VALUES (9001, 'N');"
               "INSERT IGNORE INTO mysql.time_zone_transition_type VALUES"
               " (9001, 0, 3600, 0, 'W'), (9001, 1, 7200, 1, 'S');"
               "INSERT IGNORE INTO mysql.time_zone_transition VALUES"
               " (9001, 1711846800, 1), (9001, 1729990800, 0);"
               "INSERT IGNORE INTO mysql.time_zone_name VALUES ('Test/Summer', 9001)");
    const char *file = test_format("zone_%s.cnf", db->name);
    test_write(file,
               test_format("[weir]\ninit-command = \"SET time_zone = 'Test/Summer', sql_mode ="
                           " 'PAD_CHAR_TO_FULL_LENGTH,%s'\"\n",
                           db->is_mysql ? "TRADITIONAL" : "EMPTY_STRING_IS_NULL"));
    return test_format("%s?read_default_file=%s/%s", db->place, test_folder(), file);
}
