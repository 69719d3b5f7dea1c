import os
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from segue_tools.cli import main
from support.exports import export

COMMANDS = main.list_commands(None)


def segue(*arguments, before="", **options):
    program = f"{before}\nfrom segue_tools.cli import main; main(prog_name='segue')"
    return subprocess.Popen([sys.executable, "-c", program, *map(str, arguments)], text=True, **options)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(name):
    output = segue(name, "--help", stdout=subprocess.PIPE).communicate()[0]
    assert re.search(rf"(?is)example.*\bsegue {name}\b", output)


@pytest.mark.parametrize("name", sorted({*COMMANDS} - {"emulate", "musicnn", "sync", "scan", "love", "ban", "similar"}))
def test_with_nothing_synced_each_command_says_what_to_do(name):
    result = CliRunner().invoke(main, [name], catch_exceptions=False)
    assert result.exit_code in (1, 2)
    assert re.search("segue sync|Missing argument", result.stderr)


def test_a_wrong_command_is_a_usage_error():
    assert CliRunner().invoke(main, ["simlar"]).exit_code == 2


def test_shell_completion():
    environment = {"_SEGUE_COMPLETE": "bash_complete", "COMP_WORDS": "segue si", "COMP_CWORD": "1"}
    assert segue(env=os.environ | environment, stdout=subprocess.PIPE).communicate()[0] == "plain,similar\n"


@pytest.mark.parametrize("arguments", [["--help"], ["similar", "song 3"], ["playlist"]])
def test_quick_commands_import_no_numpy(tmp_path, arguments):
    where = ["--library", export(tmp_path)] if arguments != ["--help"] else []
    assert segue(*arguments, *where, before="import sys; sys.modules['numpy'] = None").wait() == 0


@pytest.mark.parametrize("arguments", [["history"], ["ban", "song 3"]])
def test_the_journals_commands_import_numpy_and_nothing_heavier(tmp_path, arguments):
    hidden = "import sys; sys.modules.update(dict.fromkeys(['av', 'scipy', 'soundfile', 'mutagen', 'tinydb']))"
    assert segue(*arguments, "--library", export(tmp_path), before=hidden).wait() == 0


def test_a_closed_pipe_ends_quietly(tmp_path):
    library = export(tmp_path, 3000)
    with segue("similar", "song 3", "-n", 2999, "--library", library, stdout=-1, stderr=-1) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""
