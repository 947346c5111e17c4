"""`connlang compile --show` prints each form of a network."""

import pytest

from tests.support import command


@pytest.mark.parametrize(
    ("form", "present", "absent"),
    [
        ("forward", "@ `input->hidden`", "gradient of"),
        ("backward", "gradient of input->hidden +=", "tick by tick"),
        ("update", "`moment1`", "input->hidden"),
        ("schedule", "backward, once a trial:", "no gradient"),
        ("llvm", "define void @kernel", "input->hidden"),
    ],
)
def test_each_form_has_what_its_pass_adds(form, present, absent):
    ending = command("compile", "xor", "--show", form)
    assert (ending.status, present in ending.out, absent in ending.out) == (0, True, False)


@pytest.mark.parametrize(("form", "present"), [("schedule", "forward, tick by tick"), ("llvm", "define")])
def test_a_network_that_never_learns_has_the_forms_of_its_forward_pass(form, present):
    ending = command("compile", "foygel2000", "--show", form)
    assert (ending.status, present in ending.out) == (0, True)


def test_forms_are_refused_where_there_are_none(here):
    (here / "still.conn").write_text(
        'corpus c = sentences("a .")\nlayer a = previous_word()', encoding="utf-8"
    )
    assert "has no `train`" in command("compile", "still", "--show", "backward").err
    assert "is a grammar" in command("compile", "animals", "--show", "forward").err
    assert "just one" in command("compile", "xor", "--show", "forward", "--json").err
