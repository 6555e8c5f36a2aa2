import json
import re
import runpy
import subprocess
from functools import cache
from pathlib import Path
from string import Formatter

import pytest

from tests.support import PROGRAM
from timemachine.service import settings
from timemachine.service.describe import count_files
from timemachine.system import language
from timemachine.system.display import size_text
from timemachine.system.resources import resource

TRANSLATED = sorted(language.NAMES.keys() - {language.ENGLISH})
TOOL = runpy.run_path(str(Path(__file__).parents[2] / "packaging/translations.py"))
source_messages = cache(TOOL["source_messages"])


def source_of(code):
    return resource("translations", code, "LC_MESSAGES/timemachine.po")


def forms(text):
    return [text] if isinstance(text, str) else text


def placeholders(text):
    return {(name, style) for _text, name, style, _conversion in Formatter().parse(text) if name}


@pytest.mark.parametrize("code", TRANSLATED)
def test_a_translation_keeps_the_placeholders_and_is_compiled(code):
    catalogue = TOOL["read"](source_of(code))
    for message in filter(lambda each: each.id, catalogue):
        for english, translated in zip(forms(message.id), forms(message.string), strict=True):
            assert placeholders(translated) == placeholders(english), english
            assert translated.count("&") == english.count("&"), english
    assert source_of(code).with_suffix(".mo").read_bytes() == TOOL["compiled"](catalogue)


def test_no_message_has_an_engine_word():
    engine_word = re.compile(r"\b(commit|repositor(y|ie)|hash|blob|tree|pack|HEAD|prune)(e?s)?\b")
    said = [text for message in source_messages() for text in forms(message.id)]
    assert len(said) > 1000
    assert [text for text in said if engine_word.search(text) and "git" not in text.lower()] == []


@pytest.mark.parametrize(
    ("system", "setting", "expected"),
    [
        ("de_AT.UTF-8", "system", "de"),
        ("fr:es_MX:de", "system", "es"),
        ("en_GB:de", "system", "en"),
        ("fr_FR", "system", "en"),
        ("de_DE", "en", "en"),
        ("en_US", "es", "es"),
        ("de_DE", "no such language", "de"),
    ],
)
def test_the_setting_wins_over_the_system(monkeypatch, system, setting, expected):
    monkeypatch.setenv("LANGUAGE", system)
    settings.choose_language(setting)
    language.reload()
    assert language.in_use() == expected


def test_numbers_and_plurals_follow_the_language():
    settings.choose_language("de")
    language.reload()
    assert [count_files(1), count_files(12_345), size_text(1_500_000)] == [
        "1 Datei",
        "12.345 Dateien",
        "1,5 MB",
    ]


def test_the_command_line_and_the_document_worker_speak_the_chosen_language(desk):
    def run(*arguments):
        return subprocess.run([*PROGRAM, "-C", desk.path, *arguments], capture_output=True, check=True).stdout

    assert json.loads(run("language", "es", "--json")) == {"setting": "es", "language": "es"}
    desk.write({"plan.txt": ""})
    content = json.loads(run("diff", "--path", "plan.txt", "--json"))["content"]
    assert (content["status"], content["notes"]) == ("ok", ["La versión posterior está vacía (0 bytes)."])


@pytest.mark.parametrize("code", TRANSLATED)
def test_every_message_is_translated(code):
    """`python packaging/run.py translations` adds the new ones to each catalogue."""
    done = {tuple(forms(each.id)) for each in TOOL["read"](source_of(code)) if all(forms(each.string))}
    assert [each.id for each in source_messages() if each.id and tuple(forms(each.id)) not in done] == []
