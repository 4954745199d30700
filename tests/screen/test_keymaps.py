"""The built-in keymaps and the user's own."""

import json

import pytest


def selected(lqpn):
    return rf"^.>rxe0/1 +{lqpn} "


def write_config(program, name, text):
    path = program.home / "config/rdmascope" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def bindings(program, *options):
    rows = json.loads(program.run(*options, "-j", "bind").stdout)
    return {(row["view"], row["key"]): row["command"] for row in rows}


STEPS = {
    "default": [("F1", "QP › keys"), ("BSpace", "LQPN"), ("F6", "QP › columns"), ("BSpace", "LQPN"),
                ("F4", "^/$"), ("C-c", "q quit"), ("F3", "^search:"), ("C-c", "q quit"),
                ("F12", "PAUSED")],
    "vi": [("j", selected(17)), ("G", selected(28)), ("k", selected(27)), ("g", selected(1)),
           ("C-d", selected(24)), ("e", selected(26)), ("Enter", "› qp 26"), ("C-o", "LQPN"),
           ("L", r"\[4 CQ\]"), ("C-w", "^>.*qp#28")],
    "emacs": [("C-n", selected(17)), ("M->", selected(28)), ("C-p", selected(27)),
              ("M-<", selected(1)), ("M-n", selected(26)), ("Enter", "› qp 26"), ("C-g", "LQPN"),
              ("M-x", "^:$"), ("C-g", "q quit"), ("o", "^>.*qp#28"), ("C-s", "^search:"),
              ("C-g", "q quit")],
}
WAYS_OUT = {"default": ["F10"], "vi": [":", "q", "Enter"], "emacs": ["C-x", "C-c"]}


@pytest.mark.parametrize("keymap", STEPS)
def test_a_built_in_keymap(program, still, keymap):
    terminal = program.open("-r", still, "--keymap", keymap)
    terminal.wait_for(selected(1))
    for key, expected in STEPS[keymap]:
        terminal.keys(key)
        terminal.wait_for(expected)
    terminal.keys(*WAYS_OUT[keymap])
    assert terminal.wait_exit() == 0


@pytest.mark.parametrize("keymap", STEPS)
def test_the_labs_keys_are_left_free(program, keymap):
    keys = {key for _, key in bindings(program, "--keymap", keymap)}
    assert "F1" in keys and not keys & {"F2", "F5", "F7", "F8", "F9"}


@pytest.mark.parametrize("place", ["keymaps/mine", "mine"])
def test_the_users_file_comes_after_a_named_keymap(program, place):
    write_config(program, place, "bind j help\nbind k help\n")
    write_config(program, "keymap", "bind j quit\n")
    bound = bindings(program, "--keymap", "mine")
    assert (bound["all", "j"], bound["all", "k"]) == ("quit", "help")


@pytest.mark.parametrize("line, complaint", [
    ("bind Entr quit", "did you mean 'Enter'"), ("debug on rdma_cm keep", "holds only"),
    ("bind x quit; source other", "holds only"),
])
def test_a_mistake_names_its_file_and_line(program, line, complaint):
    path = write_config(program, "keymap", f"# mine\n{line}\n")
    done = program.run("--demo", "bind")
    assert (done.returncode, done.stdout) == (2, "")
    assert f"{path}:2: " in done.stderr and complaint in done.stderr


def test_a_mistake_stops_the_screen_but_no_check(program, still):
    write_config(program, "keymap", "bind x qiut\n")
    terminal = program.open("-r", still, size=(250, 10))
    assert terminal.wait_exit() == 2
    assert "keymap:1: unknown command 'qiut'" in terminal.text()
    done = program.run("-r", still, "assert", "qp")
    assert done.returncode == 0 and "keymap:1: " in done.stderr


def test_the_overview_completes_and_has_its_own_keys(program, still):
    write_config(program, "keymap", "bind overview x view srq\n")
    terminal = program.open("-r", still)
    terminal.wait_for("q quit")
    terminal.type(":view ov\t\rx")
    terminal.wait_for(r"\[8 SRQ\]")
    terminal.keys("3", "x")
    terminal.wait_for("0x1a +0x1b")
