"""Writes a file again as other editors save it. Usage: resave.py FILE FOLDER"""

import sys
from pathlib import Path

text = Path(sys.argv[1]).read_bytes()
forms = {
    "crlf.cu": text.replace(b"\n", b"\r\n"),
    "bom.cu": b"\xef\xbb\xbf" + text,
    "tabs.cu": text.replace(b"  ", b"\t"),
    "unended.cu": text.rstrip(),
    "latin.cu": text.replace(b"in[i];", b"in[i]; // " + "größe".encode("latin-1")),
    "gbk.cu": text.replace(b"in[i];", b"in[i]; // " + "共享内存".encode("gbk")),
    "мой файл.cu": text,
}
folder = Path(sys.argv[2])
folder.mkdir(parents=True)
for name, form in forms.items():
    (folder / name).write_bytes(form)
