"""The server's side of the sixteen song test."""

from collections.abc import Callable

from flask import Blueprint, abort, jsonify, request
from flask.typing import ResponseReturnValue

from segue.errors import SegueError
from segue.text import plain
from segue_tools.catalogue.store import Entry
from segue_tools.sync import learn_and_export
from segue_tools.teach.lesson import Taught
from segue_tools.teach.store import ANSWERS
from segue_tools.web.pages import render
from segue_tools.web.server import Server
from segue_tools.web.sitting import Question, Sitting, excerpt_of

OnLearned = Callable[[Taught, bool], None]  # is told what was taught, and whether that ends the sitting


def teaching_server(sitting: Sitting, *, port: int = 0, on_learned: OnLearned = lambda *_: None) -> Server:
    """Make the server of a sitting's page. It stops when the listener finishes."""
    music = sitting.catalogue.music
    if not any(excerpt_of(sitting.catalogue, song).path.exists() for song in sitting.catalogue.songs):
        raise SegueError(f"No song is to be found in {music}. Mount it, or run `segue sync` if it has moved.")
    server: Server = Server(_routes(sitting, on_learned, lambda: server.stop()), sitting.find_sound, port=port)
    return server


def _routes(sitting: Sitting, on_learned: OnLearned, stop: Callable[[], None]) -> Blueprint:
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
        sitting.answer(_id("target"), _id("song"), given or abort(400))
        return _question_json(sitting.question())

    @page.post("/undo")
    def undo() -> ResponseReturnValue:
        song = sitting.undo()
        return {**_question_json(sitting.question()), "undone": song and str(song.id)}

    @page.post("/<any(learn, finish):step>")
    def learn(step: str) -> ResponseReturnValue:
        taught = learn_and_export(sitting.catalogue.music)
        on_learned(taught, step == "finish")
        lines = map(plain, [taught.about_weights(), *taught.about_exports()])
        mood = "bad" if taught.failed else "good" if taught.has_new_weights else ""
        response = jsonify(message="\n".join(lines), mood=mood)
        if step == "finish":
            response.call_on_close(stop)
        return response

    return page


def _field(name: str) -> object:
    return request.json.get(name) if isinstance(request.json, dict) else abort(400)


def _id(name: str) -> int:
    """Read a song's id from the request. Ids travel as text, since JavaScript's numbers hold only 53 bits."""
    text = _field(name)
    return int(text) if isinstance(text, str) and text.isdecimal() else abort(400)


def _question_json(question: Question) -> dict[str, object]:
    songs = [{**_song_json(song), "answer": answer} for song, answer in question.songs]
    target = _song_json(question.target)
    return {"number": question.number, "canUndo": question.can_undo, "target": target, "songs": songs}


def _song_json(song: Entry) -> dict[str, str]:
    details = song.details()
    return {"id": str(song.id), "title": details.title or song.path, "artist": details.artist}
