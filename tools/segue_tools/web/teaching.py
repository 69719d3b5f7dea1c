"""The server's side of the sixteen song test."""

from collections.abc import Callable
from pathlib import Path

from flask import Blueprint, abort, jsonify, request
from flask.typing import ResponseReturnValue

from segue.errors import SegueError
from segue_tools.catalogue.store import Entry
from segue_tools.sync import learn_and_export
from segue_tools.web.pages import render
from segue_tools.web.server import Server
from segue_tools.web.sitting import ANSWERS, Question, Sitting


def teaching_server(sitting: Sitting, *, port: int = 0) -> Server:
    """It stops when the listener finishes."""
    music = sitting.catalogue.music
    if not any((music / song.path).exists() for song in sitting.catalogue.songs):
        raise SegueError(f"No song is to be found in {music}. Mount it, or run `segue sync` if it has moved.")

    def file_of(id: int) -> Path | None:
        return music / song.path if (song := sitting.song(id)) else None

    server: Server = Server(_routes(sitting, lambda: server.stop()), file_of, port=port)
    return server


def _routes(sitting: Sitting, stop: Callable[[], None]) -> Blueprint:
    page = Blueprint("teach", __name__)

    @page.get("/")
    def index() -> str:
        return render("teach")

    @page.post("/test")
    def test() -> ResponseReturnValue:
        return _question_json(sitting.question(after=_id("after") if _field("after") else None))

    @page.post("/answer")
    def answer() -> ResponseReturnValue:
        given = next((each for each in ANSWERS if each == _field("answer")), None)
        sitting.answer(_id("target"), _id("song"), abort(400) if given is None else given)
        return {}

    @page.post("/learn")
    def learn() -> ResponseReturnValue:
        verdict = learn_and_export(sitting.catalogue.music).lesson.verdict
        return {"message": str(verdict), "better": verdict.outcome == "better"}

    @page.post("/stop")
    def finish() -> ResponseReturnValue:
        response = jsonify({})
        response.call_on_close(stop)
        return response

    return page


def _field(name: str) -> object:
    return request.json.get(name) if isinstance(request.json, dict) else abort(400)


def _id(name: str) -> int:
    """Ids travel as text, since JavaScript's numbers hold only 53 bits."""
    text = _field(name)
    return int(text) if isinstance(text, str) and text.isdecimal() else abort(400)


def _question_json(question: Question) -> dict[str, object]:
    songs = [{**_song_json(song), "answer": answer} for song, answer in question.songs]
    return {"number": question.number, "target": _song_json(question.target), "songs": songs}


def _song_json(song: Entry) -> dict[str, str]:
    details = song.details()
    return {"id": str(song.id), "title": details.title or song.path, "artist": details.artist}
