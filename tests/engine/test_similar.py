"""`similar` and `nearest` take short cuts, which must give what the kernel's plain search does."""

import math

import pytest

import segue
from segue._kernel import ffi, lib
from support.exports import details, export, sounds


@pytest.mark.parametrize("mapped", [True, False])
def test_they_agree_with_firmwares_search(tmp_path, mapped):
    sound = sounds(2000)
    sound[:40] = sound[0]  # twins, whose hub terms make for a bad guess at the bound
    songs = [details(number, title="long " * (number % 40), album="long " * (number % 30)) for number in range(2000)]
    with segue.open(export(tmp_path, songs, sound, reach=400), mapped=mapped) as library:
        every, matches, scale = library.songs(), ffi.new("segue_match[70]"), library.export().header.scale
        for seed in [*(library.song_with_id(id) for id in (1, 2)), *every[::50]]:
            for count in (0, 1, 10, 12, 13, 70):
                found = lib.segue_song_nearest(library.export().kernel, seed.index, matches, count, False)
                plain = [(match.song, match.distance) for match in matches[0:found]]
                assert library.nearest(seed.index, count) == plain and found == count
                assert [(song.index, song.album, distance) for song, distance in library.similar(seed, count)] == [
                    (index, every[index].album, math.sqrt(squared / scale)) for index, squared in plain
                ]
