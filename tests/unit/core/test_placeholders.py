import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trivet.config.base import check_placeholders, expand_command

awkward_text = st.text(" '\"\\$`;&|*(){}\nañ", min_size=1)


@pytest.mark.parametrize("word", ["{workdir}/x", '"{workdir}/x"', "'{workdir}/x'"])
@given(value=awkward_text)
def test_a_value_stays_one_word_whatever_the_quotes_around_it(word, value):
    command = expand_command(f'serve "it\'s" \\" {word}', {"workdir": value})

    assert shlex.split(command) == ["serve", "it's", '"', f"{value}/x"]


def test_a_value_inside_double_quotes_is_out_of_the_shells_reach():
    assert expand_command('ls "{workdir}"', {"workdir": "$(id)"}) == 'ls ""\'$(id)\'""'


def test_the_shells_own_braces_are_left_alone():
    command = "awk '{print}' ${port} {a,b}"

    check_placeholders(command)
    assert expand_command(command, {"port": "1"}) == command
