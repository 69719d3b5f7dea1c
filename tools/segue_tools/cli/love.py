"""`segue love`."""

from segue_tools.cli._verdict import verdict_command

command = verdict_command(
    "love",
    "loved",
    """Play a song more often, on every player. This lifts a ban.

    \b
    Examples:
      segue love miles so what
      segue love --album "kind of blue"
    """,
)
