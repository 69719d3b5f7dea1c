"""What an export is told about each song, beside its sound."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Details:
    id: int  # 64 bits, never 0; assigned once, and followed by the history
    path: str  # relative, forward slashes; `os.fsencode` gives the bytes on disk
    duration: float  # seconds
    title: str = ""
    artist: str = ""
    album: str = ""
    genre: str = ""  # the library's classes, joined by ";"
    tagged_genres: tuple[str, ...] = ()  # its genre tag as typed, and each name in that; filters know these too
    genre_is_guess: bool = False
    year: int = 0  # 0: unknown
    rating: int = 0  # stars, 1 to 5; 0: unrated
    christmas: bool = False
    tempo: float = 0.0  # beats a minute; 0: no clear beat
    energy: float = 0.5  # 0 calm to 1 lively
    artists: tuple[str, ...] = ()  # every credited name; empty when that is just `artist`
    words: tuple[str, ...] = ()  # that describe its sound, such as "acoustic"
    spoken: bool = False  # a podcast or an audiobook, which stays out of mixes by default
    recording: int = 0  # 64 bits, shared by all the files of one performance; 0 stands for the song's own id
    is_copy: bool = False  # not its recording's best file, so radios and mixes pass it over
    # A track of a CUE sheet has a path such as "album.cue/track0001", and is a part of `file`. Others leave these out.
    file: str = ""
    start: float = 0.0  # seconds
    end: float = 0.0  # 0: the file's end
    # Songs with equal keys are by one artist, on one album, or versions of one song. An empty key matches nothing.
    artist_key: str = ""
    album_key: str = ""
    work_key: str = ""
