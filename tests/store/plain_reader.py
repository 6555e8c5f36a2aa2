"""Reads a history from docs/format.md alone: it uses none of the app's code, and no index."""

import hashlib
import struct
import zlib

import zstandard
from msgspec import msgpack

_ENTRY = {"kind": 0, "mode": 0, "size": 0, "mtime": 0, "ref": b"", "state": b"", "files": 0, "skips": 0}
_ENTRY |= {"skip": None, "outdated": False}
NOT_SAVED, FILE, FOLDER, LINK = range(4)


def sha256(data):
    return hashlib.sha256(data).digest()


def entry_of(fields):
    return _ENTRY | dict(zip(_ENTRY, fields, strict=False))


def _unpacked(stored, plain_size):
    plain = stored if len(stored) == plain_size else zstandard.decompress(stored)
    assert len(plain) == plain_size
    return plain


class PlainReader:
    def __init__(self, directory):
        """A history's, or a second copy's."""
        self.objects, newest = {}, {}
        for pack in (directory / "packs").glob("*.pack"):
            for number, stored in self._read_pack(pack.read_bytes()):
                record = msgpack.decode(stored)
                key = "snapshot" if record["type"] == "removal" else record["type"], record.get("id", "")
                if number > newest.get(key, (0,))[0]:
                    newest[key] = number, record
        self._records = [record for _number, record in newest.values()]

    def records(self, wanted):
        return [record for record in self._records if record["type"] == wanted]

    def _read_pack(self, data):
        stored_size, plain_size, digest, magic = struct.unpack("<II32s8s", data[-48:])
        table = data[-48 - stored_size : -48]
        assert data[:8] == magic == b"FTMPACK1" and sha256(table) == digest
        frames, records = msgpack.decode(_unpacked(table, plain_size))
        position = 8
        for frame_size, members in frames:
            plain = _unpacked(data[position : position + frame_size], sum(size for *_, size in members))
            position += frame_size
            for object_id, kind, size in members:
                self.objects[object_id, kind], plain = plain[:size], plain[size:]
        assert position == len(data) - 48 - stored_size
        return records

    def data(self, object_id):
        data = self.objects[object_id, 0]
        assert sha256(data) == object_id
        return data

    def file(self, file_id):
        if (file_id, 0) in self.objects:
            return self.data(file_id)
        listed = self.objects[file_id, 1]
        assert sha256(file_id + listed[:-32]) == listed[-32:]
        content = b"".join(self.data(listed[at : at + 32]) for at in range(0, len(listed) - 32, 32))
        assert sha256(content) == file_id
        return content

    def listing(self, folder):
        """Also works out what the folder's own entry says of it."""
        pairs, pages = msgpack.decode(self.data(folder["ref"]))
        pairs += [pair for page in pages for pair in msgpack.decode(self.data(page[1]))[0]]
        entries = [(name, entry_of(fields)) for name, fields in pairs]
        saved = [[name, e["kind"], e["mode"], e["state"] or e["ref"]] for name, e in entries if e["kind"]]
        assert bool(pages) == (len(saved) > 512)
        if pages:
            runs = [[]]
            for each in saved:
                runs[-1].append(each)
                if zlib.crc32(each[0]) % 128 == 0:
                    runs.append([])
            saved = [sha256(msgpack.encode(run)) for run in runs if run]
        assert folder["state"] == sha256(msgpack.encode(saved))
        assert folder["size"] == sum(e["size"] for _, e in entries)
        assert folder["files"] == sum(
            e["files"] if e["kind"] == FOLDER else e["kind"] > 0 for _, e in entries
        )
        assert folder["skips"] == sum(1 if e["skip"] else e["skips"] for _, e in entries)
        return entries

    def picture(self, folder, path=""):
        """In the form of `tests.support.picture`."""
        found = {}
        for name, entry in self.listing(folder):
            child = path + name.decode("utf-8", "surrogateescape")
            if entry["kind"] == FILE:
                found[child] = ("file", entry["mode"], self.file(entry["ref"]))
            elif entry["kind"] == LINK:
                found[child] = ("link", entry["ref"].decode("utf-8", "surrogateescape"))
            elif entry["kind"] == FOLDER:
                found |= {child: ("folder", entry["mode"])} | self.picture(entry, child + "/")
        return found
