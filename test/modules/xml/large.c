/* Shapes for which the obvious way takes quadratic time. */
#include "../../files/formats.h"

TestSuite(xml_large, .timeout = 120);

Test(xml_large, a_tag_keeps_any_number_of_attributes)
{
    test_result result =
        test_shell("members=$(seq -f '\"@a%g\":\"1\"' -s, 30000)\n"
                   "echo \"{\\\"v\\\":{$members,\\\"c\\\":\\\"2\\\"}}\" >in.jsonl\n"
                   "weir load in.jsonl out.xml && ! grep -q _x0040_ out.xml &&\n"
                   "weir load out.xml - --to jsonl --records-at /records/record | cmp - in.jsonl");

    cr_assert_eq(result.status, 0, "%s", result.err);
}

Test(xml_large, nested_values_of_every_shape_are_written_in_one_pass)
{
    test_write("in.jsonl", json("{'v':{'@a':1,'@b':null,'@a':2,'e':{},'n':[],'s':']}',"
                                "'l':[[],[[1],{}],{'@a':'x','#text':'y'},''],'z':true}}\n"));
    test_assert_contains(test_weir("load", "in.jsonl", "-", "--to", "xml").out,
                         "<v a=\"1\"><_x0040_a>2</_x0040_a><e></e><s>]}</s><l></l>"
                         "<l><item><item>1</item></item><item></item></l><l a=\"x\">y</l><l></l>"
                         "<z>true</z></v>");
}

Test(xml_large, a_tag_past_the_limit_is_refused_before_its_end)
{
    test_assert_contains(
        test_shell("(echo '<r><o'; seq -f 'a%.0f=\"\"' 1e9) | weir load - out.csv --from xml").err,
        "a tag has more than 32768 attributes");
}
