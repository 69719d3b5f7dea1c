"""Paths are found as FAT finds them."""

import contextlib
import os

import pytest

import segue
from segue import adding, layout
from segue._kernel import ffi, lib
from segue.reader import Export
from support import exports
from support.cards import Card

PATHS = [
    "Miles/So What.flac",
    "Björk/Ágætis Byrjun ÿ.mp3",
    "Dvořák/Łódź Șș.ogg",
    "Кино/Ёлка Її.mp3",
    "Ξυλούρης/Άσμα.mp3",
    "Trịnh Công Sơn/Diễm Xưa.mp3",
    "坂本龍一/Ｍｅｒｒｙ Ⅳ 🎵.mp3",
    "R.E.M./Vol. 1/a.mp3",
    "twin/A.mp3",
    "twin/a.mp3",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    songs = [exports.details(number, path=path) for number, path in enumerate(PATHS)]
    folder = exports.export(tmp_path_factory.mktemp("paths"), songs)
    for number, path in enumerate(["Added/Ñu.mp3", "twin/a.MP3"], len(PATHS)):
        with contextlib.closing(Export(str(folder / ".segue"))) as export:
            adding.append(export, exports.details(number, path=path), bytes(64))
    return folder


@pytest.fixture(scope="module")
def find(folder):
    card, song = Card.of(folder).open(), ffi.new("uint32_t *")
    return lambda path: lib.segue_song_find(card.kernel, os.fsencode(path), song) or song[0]


def test_case_and_slashes_do_not_count(find):
    for number, path in enumerate(PATHS[:-2]):
        for spelling in (path, path.upper(), path.lower(), "\\" + path.replace("/", "\\"), path.replace("/", "//")):
            assert find(spelling) == number, spelling
    assert find("R.E.M/Vol. 1 /a.mp3.") == 7 and find("ADDED/ñU.mp3") == 10


def test_other_paths_are_not_found(find):
    for path in ("", "/", "Miles", "Miles/So What", "Miles/SoWhat.flac", "Bjork/Ágætis Byrjun ÿ.mp3", "twin/b.mp3"):
        assert find(path) == lib.SEGUE_ERR_NO_SONG, path
    assert find(b"twin\xc0\xafa.mp3") == find(b"twin/a.mp3\xc0\x80") == lib.SEGUE_ERR_NO_SONG  # a slash, and an end


def test_the_very_bytes_win_and_python_takes_no_other(find, folder):
    assert [find(path) for path in ("twin/A.mp3", "twin/a.mp3", "twin/a.MP3")] == [8, 9, 11]
    with segue.open(folder) as library:
        assert library.song_with_path("twin/a.mp3").index == 9 and library.song_with_path("TWIN/a.mp3") is None


def test_letters_are_equal_only_where_unicode_gives_them_one_capital():
    by_key = {}
    for letter in map(chr, [*range(1, 0xD800), *range(0xE000, 0x10400)]):
        by_key.setdefault(layout.path_key(f"x{letter}x"), []).append(letter)
    equals = [letters for letters in by_key.values() if len(letters) > 1 and letters != ["/", "\\"]]
    assert len(equals) > 500 and all(len({letter.upper() for letter in letters}) == 1 for letters in equals)
