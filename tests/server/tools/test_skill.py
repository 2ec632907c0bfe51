"""The agent skill, whose commands must be those of this release."""

import re
import shlex
from itertools import pairwise

import pytest
import yaml
from support import PROJECT, mlmm

SKILL = PROJECT / "docs/skills/retort-mlmm/SKILL.md"
_, HEAD, BODY = SKILL.read_text().split("---\n", 2)
LINES = re.findall(r"^mlmm (.*)", BODY.replace("\\\n", " "), re.M)

pytestmark = pytest.mark.once


def test_it_has_the_head_that_agents_look_for():
    head = yaml.safe_load(HEAD)
    assert head["name"] == SKILL.parent.name and 0 < len(head["description"]) <= 1024


@pytest.mark.parametrize("line", LINES)
def test_a_command_is_parsed_and_then_misses_only_its_input(line):
    words = shlex.split(line)
    source = words[words.index("-i" if "-i" in words else "--from") + 1]
    assert source in mlmm(*words, code=(1, 2) if "--from" in words else 1).stderr


def test_each_input_is_an_earlier_commands_output():
    made = {"2DHC"}
    for words in map(shlex.split, LINES):
        options = dict(pairwise(words))
        assert {
            options[f].split(".")[0] for f in ("-i", "--parm", "--from") if f in options
        } <= made
        made.add(options.get("-o"))


def test_every_flag_in_its_text_exists():
    helps = [mlmm(name, "--help-advanced").stdout for name in {line.split()[0] for line in LINES}]
    assert set(re.findall(r"(?<![\w-])--[a-z][\w-]+", BODY)) <= set(
        re.findall(r"--[\w-]+", " ".join(helps))
    )
