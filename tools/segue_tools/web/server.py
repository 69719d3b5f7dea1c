"""A web server for this computer's own browser, and nobody else."""

import os
import secrets
from collections.abc import Callable
from functools import lru_cache

from flask import Blueprint, Flask, Response, abort, request
from flask.typing import ResponseReturnValue
from werkzeug.serving import WSGIRequestHandler, make_server

from segue.errors import SegueError, UnusableAudioError
from segue.text import plain
from segue_tools.web.clips import Excerpt, clip

HOST = "127.0.0.1"

_CLIPS_KEPT = 32  # about 2 MB each
_HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-store",
}


class Server:
    """Serves a page and its songs' clips under a secret path, which keeps out other users of this computer."""

    def __init__(self, page: Blueprint, excerpt_of: Callable[[int], Excerpt | None], *, port: int = 0) -> None:
        prefix = f"/{secrets.token_urlsafe(12)}"
        cached_clip = lru_cache(_CLIPS_KEPT)(clip)
        app = Flask(__name__, static_folder=None)
        app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=4096)
        app.before_request(_refuse_other_sites)
        app.after_request(_with_headers)
        app.register_error_handler(SegueError, _explain)
        app.register_error_handler(OSError, _explain)
        app.register_blueprint(page, url_prefix=prefix)

        @app.get(f"{prefix}/clip/<int:id>")
        def song_clip(id: int) -> ResponseReturnValue:
            """Send a song's clip, or the range of it that a seek asks for. No request can name a file, only an id."""
            excerpt = excerpt_of(id) or abort(404)
            try:
                sound = cached_clip(excerpt)
            except (UnusableAudioError, OSError) as error:
                return {"error": _why_silent(excerpt, error)}, 404
            response = Response(sound, mimetype="audio/wav")
            return response.make_conditional(request, accept_ranges=True, complete_length=len(sound))

        try:
            self._server = make_server(HOST, port, app, threaded=True, request_handler=_Quiet)
        except SystemExit as error:  # Werkzeug's answer to a port that it cannot have
            raise SegueError(f"Port {port} is not free. Leave out --port, and Segue picks one.") from error
        self.address = self._server.socket.getsockname()
        self.url = f"http://{HOST}:{self.address[1]}{prefix}/"

    def run(self) -> None:
        """Serve until `stop` is called, or Ctrl-C is pressed."""
        self._server.serve_forever(poll_interval=0.1)

    def stop(self) -> None:
        self._server.shutdown()


class _Quiet(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: object) -> None:
        """Log nothing, since the terminal is for the command's own messages."""


def _refuse_other_sites() -> None:
    """Refuse a request that the browser says is from another site. Flask itself checks the Host."""
    ours = request.host_url.rstrip("/")
    from_here = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
    if not from_here or request.headers.get("Origin", ours) != ours:
        abort(403)


def _why_silent(excerpt: Excerpt, error: Exception) -> str:
    if not os.path.exists(excerpt.path):
        return plain(f"The file is missing. If it has moved, run “segue sync” and try again. It was {excerpt.path}")
    return plain(f"The file cannot be read ({getattr(error, 'strerror', None) or error}): {excerpt.path}")


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _explain(error: Exception) -> ResponseReturnValue:
    return {"error": plain(str(error))}, 409
