/* What a file that is there may expect of the output that takes its place. */
#include "support/support.h"

#include <criterion/criterion.h>
#include <endian.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <weir/draft.h>
#include <weir/weir.h>

TestSuite(replacing, .timeout = 120);

static bool has_module(const char *name)
{
    return test_exists(test_format("%s/%s.so", test_module_folder(), name));
}

Test(replacing, an_empty_input_replaces_no_content_in_any_format)
{
    static const char *const formats[] = {"csv",   "csv.gz", "jsonl", "json",
                                          "lines", "xml",    "xlsx",  "parquet"};
    enum { BUILT_IN = 5 };

    test_shell("printf 'a\\n1\\n' >in.csv; : >empty.csv; gzip -k empty.csv");
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (i >= BUILT_IN && !has_module(formats[i]))
            continue;
        const char *to = test_format("out.%s --to %.*s --mode replace", formats[i],
                                     (int)strcspn(formats[i], "."), formats[i]);
        test_result result =
            test_shell(test_format("weir load in.csv %s && cp out.%s old || exit\n"
                                   "for input in empty.csv empty.csv.gz '- --from jsonl'; do\n"
                                   "  : | weir load $input %s 2>&1 | grep -q allow_empty || exit\n"
                                   "done; cmp old out.%s",
                                   to, formats[i], to, formats[i]));
        cr_expect_eq(result.status, 0, "%s: %s", formats[i], result.err);
    }
}

Test(replacing, an_empty_input_is_taken_where_nothing_is_lost_or_that_is_asked_for)
{
    static const char *const lines[] = {
        "weir load empty.csv out.jsonl --mode replace --allow-empty && ! test -s out.jsonl",
        "weir load empty.csv out.jsonl --mode append && test -s out.jsonl",
        "weir load empty.csv /dev/stdout --to jsonl --mode replace >>out.jsonl",
        "weir load empty.csv new.csv.gz && weir load empty.csv new.csv.gz --mode replace",
        "echo a | weir load - out.jsonl --from csv --mode replace && ! test -s out.jsonl",
        "echo [] >in.json; weir load in.json out.jsonl --mode replace && ! test -s out.jsonl",
        "echo a >in.csv; weir load empty.csv in.csv out.jsonl --mode replace",
        "weir load in.csv t.db; weir load t.db out.jsonl --mode replace --query 'select 1 where 0'",
    };

    test_write("empty.csv", "");
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        test_write("out.jsonl", "{}\n");
        test_result result = test_shell(lines[i]);
        cr_expect_eq(result.status, 0, "%s\n%s", lines[i], result.err);
    }
}

#define ACCESS "system.posix_acl_access"

enum { NOBODY = 65534 };

typedef struct {
    struct posix_acl_xattr_header header;
    struct posix_acl_xattr_entry entries[5];
} acl;

static struct posix_acl_xattr_entry entry(uint16_t tag, uint16_t rights)
{
    return (struct posix_acl_xattr_entry){htole16(tag), htole16(rights),
                                          htole32(tag == ACL_USER ? NOBODY : UINT32_MAX)};
}

static acl acl_with(uint16_t of_group, uint16_t of_others)
{
    return (acl){{htole32(POSIX_ACL_XATTR_VERSION)},
                 {entry(ACL_USER_OBJ, 6), entry(ACL_USER, 6), entry(ACL_GROUP_OBJ, of_group),
                  entry(ACL_MASK, 6), entry(ACL_OTHER, of_others)}};
}

static void set_acl(const char *path, const char *name, acl rights)
{
    if (setxattr(path, name, &rights, sizeof rights, 0) != 0)
        cr_skip_test("this file system has no ACLs");
}

static void expect_acl(const char *path, acl wanted)
{
    acl found;

    cr_assert_eq(getxattr(path, ACCESS, &found, sizeof found), sizeof found, "%s", path);
    cr_assert_arr_eq(&found, &wanted, sizeof found, "%s", path);
}

static weir_status pass(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)arg;
    return weir_emit(self, items, count);
}

/* As one file, as one of a split, and by the engine's own target. */
static void replace_all(void)
{
    const weir_options options = {.item_size = sizeof(weir_bytes), .drop = weir_bytes_drop};
    weir_source source = weir_line_source(&(weir_file){.path = test_write("in.csv", "k\nb\n")});
    weir_target target = weir_line_target(&(weir_file){.path = "c.csv"});
    weir_instance *root = weir_init(&(weir_segment){.handler = pass}, &options, NULL);

    cr_assert_eq(weir_run(root, &source, 1, &target, 1), WEIR_OK);
    weir_destroy(root);
    cr_assert_eq(test_weir("load", "in.csv", "a.csv", "--mode", "replace").status, 0);
    cr_assert_eq(test_weir("load", "in.csv", "{k}.csv", "--mode", "replace").status, 0);
}

static const char *const replaced[] = {"a.csv", "b.csv", "c.csv"};
enum { WAYS = sizeof replaced / sizeof *replaced };

Test(replacing, a_file_keeps_its_access_list)
{
    for (size_t i = 0; i < WAYS; i++)
        set_acl(test_write(replaced[i], "old"), ACCESS, acl_with(0, 0));
    replace_all();
    for (size_t i = 0; i < WAYS; i++) {
        cr_assert_str_eq(test_read(replaced[i], NULL), "k\nb\n");
        expect_acl(replaced[i], acl_with(0, 0));
    }
}

Test(replacing, a_file_without_an_access_list_does_not_gain_its_folders)
{
    for (size_t i = 0; i < WAYS; i++)
        cr_assert_eq(chmod(test_write(replaced[i], "old"), 0640), 0);
    set_acl(".", "system.posix_acl_default", acl_with(4, 4));
    replace_all();
    for (size_t i = 0; i < WAYS; i++)
        cr_expect_lt(getxattr(replaced[i], ACCESS, NULL, 0), 0, "%s", replaced[i]);
}

static void give_away(const char *path, uid_t owner, gid_t group, mode_t mode)
{
    if (chown(path, owner, group) != 0)
        cr_skip_test("only root can give a file away");
    cr_assert_eq(chmod(path, mode), 0);
}

static void expect_owners(const char *path, uid_t owner, gid_t group, mode_t mode)
{
    struct stat found;

    cr_assert_eq(stat(path, &found), 0);
    cr_expect(found.st_uid == owner && found.st_gid == group && (found.st_mode & 0777) == mode,
              "%s is %u:%u, %o", path, found.st_uid, found.st_gid, found.st_mode);
}

Test(replacing, a_file_keeps_its_owner_and_group)
{
    for (size_t i = 0; i < WAYS; i++)
        give_away(test_write(replaced[i], "old"), 11, 12, 0640);
    replace_all();
    for (size_t i = 0; i < WAYS; i++)
        expect_owners(replaced[i], 11, 12, 0640);
}

Test(replacing, nobody_gains_when_the_group_cannot_be_kept)
{
    static const struct {
        const char *old, *heir;
        mode_t before, after;
    } cases[] = {{"a", "A", 0664, 0644}, {"b", "B", 0604, 0600}, {"c", "C", 0660, 0660}};

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        give_away(test_write(cases[i].old, ""), NOBODY, 12, cases[i].before);
        give_away(test_write(cases[i].heir, ""), NOBODY, NOBODY, 0600);
    }
    set_acl("c", ACCESS, acl_with(6, 0));
    cr_assert(chmod(".", 0755) == 0 && setgroups(0, NULL) == 0 && setegid(NOBODY) == 0 &&
              seteuid(NOBODY) == 0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int heir = open(cases[i].heir, O_RDWR);
        cr_expect(weir_file_inherit(heir, cases[i].old) && close(heir) == 0);
        expect_owners(cases[i].heir, NOBODY, NOBODY, cases[i].after);
    }
    cr_assert_eq(seteuid(0), 0);
    expect_acl("C", acl_with(0, 0));
}
