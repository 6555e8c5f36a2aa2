"""Acting on an audit. Nothing is deleted: a broken pack is set aside once all that still reads is stored again."""

from timemachine.store import packs
from timemachine.store.maintenance.audit import Audit
from timemachine.store.records import damaged
from timemachine.store.writer import Writer
from timemachine.system import durable, files


def salvage(writer: Writer, found: Audit) -> None:
    store = writer.store
    with store.errors:
        for object_id, kind, where in found.stranded:
            data = where.cut_from(store.frame(where))
            if not packs.is_right(object_id, kind, data):  # it was a moment ago: the disk is failing
                raise damaged()
            writer.put_again(object_id, kind, data)
        writer.commit_again(found.stranded_records)
        for name in found.broken_packs:
            pack = packs.path_of(store.pack_folder, name)
            if pack.exists():
                files.replace(pack, pack.with_suffix(packs.SET_ASIDE_SUFFIX))
                durable.flush_folder(store.pack_folder)
            store.index.current.forget(name)
        if found.index_is_wrong:
            store.index.rebuild()
        store.index.distrust(frame for frame in found.bad_frames if frame[0] not in found.broken_packs)
