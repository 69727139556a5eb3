#include "values.h"

#include <stdio.h>
#include <time.h>

TestSuite(moment, .timeout = 60);

Test(moment, dates_as_people_write_them)
{
    static const char *const spellings[] = {"2024-01-31",
                                            " 2024-1-31 ",
                                            "2024/01/31",
                                            "2024.01.31",
                                            "20240131",
                                            "31/01/2024",
                                            "1/31/2024",
                                            "31.1.2024",
                                            "31. 1. 2024",
                                            "31 Jan 2024",
                                            "31-JAN-2024",
                                            "31Jan2024",
                                            "January 31, 2024",
                                            "Jan. 31st, 2024",
                                            "Wednesday, 31st of January 2024",
                                            "2024 Jan 31",
                                            "2024-01-31 00:00:00",
                                            "2024-01-31T00:00:00.000Z",
                                            "1/31/2024 12:00 AM",
                                            "2024-01-31 Wed"};

    FOR_EACH (each, spellings)
        expect_converted(text_value(*each), WEIR_DATE, ANY, "2024-01-31");
}

Test(moment, a_date_is_never_guessed)
{
    EXPECT_EXAMPLES(
        WEIR_DATE, ANY, {"03/03/2024", "2024-03-03"}, {"2 Sept 2024", "2024-09-02"},
        {"01/02/2024",
         "!\"01/02/2024\" is not a date: it could be day-first or month-first; give a format"},
        {"1.2.2024", "!day-first"}, {"31/01/24", "!four digits"}, {"31 Jan 24", "!four digits"},
        {"2023-02-29", "!no such day"}, {"1900-02-29", "!no such day"},
        {"2024-13-01", "!no such day"}, {"13/13/2024", "!no such day"}, {"0000-00-00", "!year"},
        {"Mon 31 Jan 2024", "!day of the week"}, {"2024-01-31 10:00", "!use timestamp"},
        {"2024-01", "!format"}, {"Jan 2024", "!format"}, {"45322", "!format"}, {"10:30", "!format"},
        {"-2024-01-31", "!format"}, {"2024-01-31x", "!format"}, {"2024-01-31-05:00", "!format"},
        {"2024-01-31 5", "!format"}, {"2024-01-31T", "!format"});
}

Test(moment, timestamps)
{
    static const char *const spellings[] = {
        "2024-01-31T15:04:00+01:00",
        "2024-01-31 15:04+01",
        "2024-01-31t15:04:00.000 +0100",
        "20240131T150400+0100",
        "202401311504 UTC+1",
        "31/Jan/2024:15:04:00 +0100",
        "Wed, 31 Jan 2024 15:04:00 +0100",
        "Wed Jan 31 2024 15:04:00 GMT+0100 (Central European Standard Time)",
        "Wed Jan 31 15:04:00 +0100 2024",
        "2024-01-31 15:04:00 +0100 CET",
        "January 31, 2024 at 3:04\u202Fp.m. +01:00"};

    FOR_EACH (each, spellings)
        expect_converted(text_value(*each), WEIR_TIMESTAMP, ANY, "2024-01-31T15:04:00+01:00");
    EXPECT_EXAMPLES(
        WEIR_TIMESTAMP, ANY, {"2024-01-31", "2024-01-31T00:00:00"},
        {"2024-01-31 12:30 am", "2024-01-31T00:30:00"}, {"2024-01-31 12pm", "2024-01-31T12:00:00"},
        {"2024-01-31T10", "2024-01-31T10:00:00"}, {"10:30 31 Jan 2024", "2024-01-31T10:30:00"},
        {"2024-01-31T24:00:00", "2024-02-01T00:00:00"},
        {"Wed Jan 31 10:00:00 UTC 2024", "2024-01-31T10:00:00Z"},
        {"1969-12-31 23:59:59,5-03:30", "1969-12-31T23:59:59.500-03:30"},
        {"2024-01-31T10:00:00.1234567890Z", "2024-01-31T10:00:00.123456789Z"},
        {"2024-01-31T10:00:00.1234567891", "!nanosecond"}, {"2024-01-31 10:00 CST", "!offsets"},
        {"Wed Jan 31 10:00:00 CST 2024", "!not"}, {"2024-01-31 10:00 +01 pm", "!not"},
        {"2024-01-31 25:00", "!no such time"}, {"2024-01-31 10:60", "!no such time"},
        {"2024-01-31 13:00 pm", "!no such time"}, {"2024-01-31 10:00+24:00", "!not"},
        {"2024-01-31 10:30.5", "!not"});
}

Test(moment, formats)
{
    EXPECT_EXAMPLES(WEIR_DATE, FORMAT("%d.%m.%Y"), {"01.02.2024", "2024-02-01"},
                    {" 1. 2.2024", "2024-02-01"}, {"01.02.24", "!in the format \"%d.%m.%Y\""},
                    {"31.02.2024", "!no such day"}, {"01.02.2024x", "!format"});
    EXPECT_EXAMPLES(WEIR_DATE, FORMAT("%D"), {"1/2/68", "2068-01-02"}, {"1/2/69", "1969-01-02"});
    EXPECT_EXAMPLES(WEIR_DATE, FORMAT("%Y%m%d"), {"20240111", "2024-01-11"},
                    {"2024111", "!format"});
    EXPECT_EXAMPLES(WEIR_DATE, FORMAT("%Y-%j"), {"2024-366", "2024-12-31"},
                    {"2023-366", "!format"});
    EXPECT_EXAMPLES(WEIR_DATE, FORMAT("%B %Y"), {"march 2024", "2024-03-01"});
    EXPECT_EXAMPLES(WEIR_TIMESTAMP, FORMAT("%a %-d/%-m/%Y %I:%M:%S.%f %p %z"),
                    {"Thu 1/2/2024  3:04:05.06 PM Z", "2024-02-01T15:04:05.060Z"});
    EXPECT_EXAMPLES(WEIR_TIMESTAMP, FORMAT("%F %T"),
                    {"2024-02-01 03:04:05.5", "2024-02-01T03:04:05.500"});
    EXPECT_EXAMPLES(WEIR_TIMESTAMP, FORMAT("%s"), {"-0.25", "1969-12-31T23:59:59.750Z"},
                    {"1706695200000", "!format"});
    EXPECT_EXAMPLES(WEIR_TIMESTAMP, FORMAT("%s %z"), {"0 +0100", "1970-01-01T01:00:00+01:00"});
    EXPECT_EXAMPLES(WEIR_TIMESTAMP, FORMAT("%F %R %Z %z"),
                    {"2024-02-01 10:00 GMT +0100", "2024-02-01T10:00:00+01:00"});
}

Test(moment, the_calendar_agrees_with_the_c_library)
{
    for (int64_t day = -719162; day <= 2932896; day += day > -30000 && day < 50000 ? 1 : 97) {
        weir_value date = {.integer = day, .type = WEIR_DATE}, back;
        char expected[WEIR_VALUE_ROOM], room[WEIR_VALUE_ROOM];
        struct tm parts;
        size_t size;

        gmtime_r(&(time_t){day * 86400}, &parts);
        (void)snprintf(expected, sizeof expected, "%04d-%02d-%02d", parts.tm_year + 1900,
                       parts.tm_mon + 1, parts.tm_mday);
        const char *text = weir_value_print(&date, room, &size);
        if (size != 10 || memcmp(text, expected, size) != 0 ||
            !weir_value_read_iso_time(text, size, &back) || back.integer != day)
            cr_assert_fail("%s", expected);
    }
}

Test(moment, only_iso_8601_decides_a_type)
{
    static const char *const others[] = {
        "2024-1-31",           "20240131",          "2024-02-30",
        " 2024-01-31",         "2024-01-31 ",       "2024-01-31T",
        "2024-01-31T10",       "2024-01-31T10:00:", "2024-01-31T10:00:00.",
        "2024-01-31T24:00:00", "2024-01-31T1x:00",  "2024-01-31T10:00:00+"};
    weir_value value;

    FOR_EACH (each, others)
        cr_expect_not(weir_value_read_iso_time(text_value(*each).text, strlen(*each), &value), "%s",
                      *each);
    cr_assert(weir_value_read_iso_time("1970-01-01 01:00:01+01:00", 25, &value));
    cr_assert(value.type == WEIR_TIMESTAMP && value.integer == 1 && value.flags == WEIR_ZONED);
}
