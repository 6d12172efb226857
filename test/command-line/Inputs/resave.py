"""Writes a file again as other editors save it. Usage: resave.py FILE FOLDER"""

import sys
from pathlib import Path

text = Path(sys.argv[1]).read_bytes()
forms = {
    "crlf": text.replace(b"\n", b"\r\n"),
    "bom": b"\xef\xbb\xbf" + text,
    "tabs": text.replace(b"  ", b"\t"),
    "unended": text.rstrip(),
    "latin": text.replace(b"in[i];", b"in[i]; // " + "größe".encode("latin-1")),
    "gbk": text.replace(b"in[i];", b"in[i]; // " + "共享内存".encode("gbk")),
    "мой файл": text,
}
folder = Path(sys.argv[2])
folder.mkdir(parents=True)
for name, form in forms.items():
    (folder / (name + Path(sys.argv[1]).suffix)).write_bytes(form)
