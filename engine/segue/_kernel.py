"""Stands where the compiled kernel goes. Python prefers that to this file, and import-linter sees only this one."""

raise ImportError("Segue's kernel has not been built. Install Segue with pip, which compiles it.")
