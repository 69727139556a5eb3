#include "jobs.h"

#include <stdlib.h>

TestSuite(registry, .timeout = 60);

static void find_user_modules(void)
{
    setenv("WEIR_MODULE_PATH", ":/nowhere:" USER_MODULE_FOLDER, 1);
}

#define MASKING(options) SOURCE "steps: [{mask: " options "}]\n" TARGET

Test(registry, a_users_module_is_found_by_name, .init = find_user_modules)
{
    must_refuse(MASKING("nmae"), "the nearest is \"name\"");
    must_refuse(SOURCE "steps: [{maks: name}]\n" TARGET, "the nearest is \"mask\"");
    must_run(MASKING("{column: name, keep: 2}"), NULL);
    assert_file("out.csv", "id,name\n1,*nn\n2,*ob\n3,cy\n");
    test_assert_contains(test_weir("help", "mask").out, "characters to leave");
}

Test(registry, a_module_may_be_named_for_none_of_what_it_offers)
{
    cr_assert_eq(test_run("cp", USER_MODULE_FOLDER "/mask.so", "ours.so").status, 0);
    setenv("WEIR_MODULE_PATH", ":", 1);
    must_refuse(MASKING("name"), "unknown step \"mask\"");
    setenv("WEIR_MODULE_PATH", test_folder(), 1);
    must_run(MASKING("name"), NULL);
}

Test(registry, a_module_for_another_version_is_refused_by_name, .init = find_user_modules)
{
    must_refuse(SOURCE "steps: [stale]\n" TARGET, "job.yaml:2: the module \"stale\" (");
    must_refuse(SOURCE "steps: [stale]\n" TARGET, "was built for interface version");
}

Test(registry, a_name_is_never_a_path, .init = find_user_modules)
{
    must_refuse(SOURCE "steps: [../modules/stale]\n" TARGET, "unknown step");
}

Test(registry, a_file_that_is_no_library_is_named)
{
    test_write("broken.so", "text");
    setenv("WEIR_MODULE_PATH", test_folder(), 1);
    must_refuse(SOURCE "steps: [broken]\n" TARGET, "the module \"broken\" cannot be loaded");
}
