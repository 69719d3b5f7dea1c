"""Mixes to live with: those that the listener asks for and saves, and those that every sync makes by itself."""
