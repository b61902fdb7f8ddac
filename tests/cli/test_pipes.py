import subprocess
import sys


def test_a_reader_that_leaves_early_causes_no_traceback(loans_file):
    command = [sys.executable, "-m", "csdesk", "inspect", str(loans_file)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"BrokenPipe" not in process.stderr.read()
    assert process.returncode == 141
