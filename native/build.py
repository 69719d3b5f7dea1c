"""Builds the kernel as the cffi module `segue._kernel`."""

import os
import re
import sys
from pathlib import Path

from cffi import FFI

NATIVE = Path(__file__).parent


def declarations(header: str) -> str:
    """Read a header as cffi takes it. The library's private fields are left out, so that Python can't reach them."""
    text = (NATIVE / header).read_text(encoding="utf-8")
    text = re.sub(r"(?s)/\* Private from here on.*?(?=\} segue_library;)", "...;", text)
    return re.sub(r'(?m)^(#.*|extern "C" \{|\})$', "", text)


ffi = FFI()
ffi.cdef(declarations("segue.h") + declarations("segue_export.h"))
ffi.cdef(
    """
    extern "Python" int32_t read_at(void *, int, uint32_t, void *, uint32_t);
    extern "Python" int32_t write_at(void *, int, uint32_t, const void *, uint32_t);
    extern "Python" int sync_file(void *, int, int);
    int guard_mapping(void *start, size_t size);
    int guard_was_needed(int guard);
    void guard_release(int guard);
    """
)
ffi.set_source(
    "segue._kernel",
    '#include "exporter.c"\n#include "mapping_guard.c"',
    include_dirs=[str(NATIVE.resolve())],
    depends=[os.path.relpath(path) for path in sorted(NATIVE.glob("*.[ch]"))],
    extra_compile_args=[] if sys.platform == "win32" else ["-O3"],
    py_limited_api=True,
)
