/* The load of a folder, as cron runs it. */
#include "command.h"

TestSuite(nights, .timeout = 60);

#define LOAD \
    "weir load 'in*.csv' t.db --table t --mode append --once --type n=integer --rejects bad.csv"

Test(nights, the_first_may_have_no_files)
{
    assert_says(0, LOAD, "there is no input");
    test_write("in1.csv", "n,m\n1,2\n");
    assert_says(0, LOAD, "new table \"t\": n INTEGER, m INTEGER");
}

/* Both runs are held until each has opened the database, and so has seen that there are no
 * rejects yet. */
Test(nights, a_run_that_waits_keeps_the_rejects_of_the_other)
{
    test_write("in1.csv", "n,m\n1,2\nx,3\n");
    test_write("hold.py", "import glob, os, sqlite3, subprocess, sys, time\n"
                          "def has_connected(run):\n"
                          "    try:\n"
                          "        files = map(os.readlink, glob.glob(f'/proc/{run.pid}/fd/*'))\n"
                          "        return any(file.endswith('/t.db') for file in files)\n"
                          "    except OSError:\n"
                          "        return False\n"
                          "db = sqlite3.connect('t.db', isolation_level=None)\n"
                          "db.execute('BEGIN EXCLUSIVE')\n"
                          "runs = [subprocess.Popen(sys.argv[1:]) for _ in range(2)]\n"
                          "for run in runs:\n"
                          "    while run.poll() is None and not has_connected(run):\n"
                          "        time.sleep(0.01)\n"
                          "db.execute('ROLLBACK')\n"
                          "assert [run.wait() for run in runs] == [0, 0]\n");
    assert_prints("python3 hold.py " LOAD " && cat bad.csv && sqlite3 t.db 'SELECT * FROM t'",
                  "n,m\nx,3\n1|2\n");
}
