"""Rockbox, and any player that is a USB drive: match its songs, import its plays, and write it fresh mixes."""
