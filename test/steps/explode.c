#include "jobs.h"

TestSuite(explode, .timeout = 60);

Test(explode, splits_text_in_order_and_loses_no_record)
{
    assert_output(
        run_steps("n,t\n1,a || b||\n2,\n3,c\n", "- explode: {column: t, separator: '||'}"),
        "{'n':'1','t':'a'}\n{'n':'1','t':'b'}\n{'n':'1','t':''}\n{'n':'2','t':''}\n"
        "{'n':'3','t':'c'}\n");
    assert_counts(3, 2, 5, 0, 0);
    assert_output(run_steps("n,t\n1,\"a, b\"\n", "- explode: {column: t, into: p, trim: false}"),
                  "{'n':'1','t':'a, b','p':'a'}\n{'n':'1','t':'a, b','p':' b'}\n");
    assert_refused(run_steps("n,tags\n1,a\n", "- explode: tag"), "nearest is \"tags\"");
}

Test(explode, splits_arrays_with_types_and_digits_kept)
{
    assert_output(
        run_steps(quoted("{'t':[1.50,'a,]\\\\\\u00e9\\ud83d\\ude00\\n',null,true,{'k':[1,']']},"
                         "12345678901234567890123]}\n{'t':[]}\n{'t':5}\n{'u':1}\n"),
                  "- explode: t"),
        "{'t':1.50}\n{'t':'a,]\\\\é😀\\n'}\n{'t':null}\n{'t':true}\n{'t':{'k':[1,']']}}\n"
        "{'t':12345678901234567890123}\n{'t':null}\n{'t':5}\n{'u':1}\n");
}
