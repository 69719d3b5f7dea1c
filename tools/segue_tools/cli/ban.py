"""`segue ban`."""

from segue_tools.cli._verdict import verdict_command

command = verdict_command(
    "ban",
    "banned",
    """Never pick a song for a radio or a playlist, on any player.

    It covers every copy of the song. `segue history undo` takes it back, as does `segue history forget SONG`.

    \b
    Examples:
      segue ban miles so what
      segue ban --artist "kenny g"
      segue ban ~/Music/Kids
    """,
)
