"""Second copies on real S3 and WebDAV servers. `packaging/rigs.py servers` runs these against rclone too."""

import datetime
import os
import random
import threading
from contextlib import closing

import keyring
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.second_copy.servers import LOGIN, Relay, RunningServer, free_port
from tests.second_copy.support import (
    PASSPHRASE,
    by_key,
    recovered_timeline,
    refresh,
    set_up_encrypted,
    start_encrypted,
    timeline,
)
from tests.support import flip, wait_until
from timemachine.errors import BadInput, Cancelled, SignInRefused, StorageFailed, Unavailable
from timemachine.second_copy import prepare
from timemachine.second_copy.destination import encrypted
from timemachine.second_copy.encryption.key_files import Secret
from timemachine.second_copy.refresh import refresh as refresh_history
from timemachine.second_copy.refresh import refresh_if_due
from timemachine.second_copy.storage import network
from timemachine.second_copy.storage.server import Login, Server, parse_server
from timemachine.service import second_copies
from timemachine.service.sample.story import open_sample
from timemachine.service.status.status import status_of
from timemachine.system.clock import SECOND, system_clock
from timemachine.system.progress import Progress

WEBDAV, S3 = os.environ.get("TIMEMACHINE_TEST_SERVERS", "wsgidav moto").split()


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(network, "_PAUSES", (0, 0))


@pytest.fixture
def server(request, tmp_path):
    running = RunningServer(getattr(request, "param", WEBDAV), tmp_path / "served")
    yield running
    running.kill()


@pytest.fixture
def relay(server):
    with closing(Relay(server.port)) as relay:
        yield relay


def later(desk, minutes):
    desk.folder.history.clock = lambda: system_clock() + minutes * 60 * SECOND


def tick(desk):
    refresh_if_due(desk.folder.history, Progress())


@pytest.mark.parametrize("server", [WEBDAV, S3], indirect=True)
def test_real_files_come_back_after_the_server_was_killed_mid_upload(desk, server, relay, monkeypatch):
    monkeypatch.setattr(encrypted, "PART_BYTES", 100_000)
    documents = open_sample(desk.library, Progress()).path
    desk.edit({each.name: each.read_bytes() for each in documents.iterdir() if each.is_file()}, "planning v2")
    desk.edit({"film.bin": random.Random(1).randbytes(3_000_000)})
    place = server.place(port=relay.port)
    set_up_encrypted(desk, place, LOGIN)
    # moto forgets everything when it is killed, so there the line is cut instead.
    is_killed = S3 != "moto" or not server.is_s3
    relay.cut_after, relay.on_cut = relay.sent + 2_000_000, server.kill if is_killed else lambda: None
    with pytest.raises(Unavailable, match="could not be reached"):
        refresh(desk)
    relay.cut_after, relay.sent = None, 0
    if is_killed:
        server.start()
    assert not refresh(desk).remarks and desk.alerts() == []
    assert relay.sent < 2_200_000  # it resumed
    for secret in (Secret(PASSPHRASE), by_key()):
        assert recovered_timeline(place, secret, LOGIN) == timeline(desk)


def test_uploads_are_batched_but_a_checkpoint_goes_at_once_and_an_idle_folder_asks_nothing(
    desk, server, relay
):
    start_encrypted(desk, server.place(port=relay.port), LOGIN)
    sent = relay.sent
    desk.edit({"plan.txt": "two"})
    later(desk, 14)
    tick(desk)
    assert relay.sent == sent and not status_of(desk.folder).second_copies[0].is_current
    later(desk, 16)
    tick(desk)
    assert status_of(desk.folder).second_copies[0].is_current
    desk.edit({"plan.txt": "three"}, "planning v2")
    tick(desk)
    sent = relay.sent
    later(desk, 24 * 60)
    tick(desk)
    assert status_of(desk.folder).second_copies[0].is_current and relay.sent == sent


def test_an_upload_waits_for_the_battery(desk, server, battery):
    start_encrypted(desk, server.place(), LOGIN)
    desk.edit({"plan.txt": "two"}, "planning v2")
    for battery.percent in (10, 90):
        tick(desk)
        assert status_of(desk.folder).second_copies[0].is_current == (battery.percent == 90)


def test_a_sample_is_read_each_week_and_damage_is_named(desk, server):
    start_encrypted(desk, server.place(), LOGIN)
    parts = sorted(server.root.glob("*/*/packs/*.age"))
    for part in parts:
        flip(part, part.stat().st_size - 5)
    later(desk, 8 * 24 * 60)
    tick(desk)
    assert any(part.name in status_of(desk.folder).alerts[0].message for part in parts)


def test_a_server_that_stays_away_raises_an_alert_and_stops_no_other_place(desk, server, tmp_path):
    start_encrypted(desk, server.place(), LOGIN)
    set_up_encrypted(desk, tmp_path / "drive", add=True)
    server.kill()
    desk.edit({"plan.txt": "two"}, "v2")
    for minutes, alerts in ((0, []), (25 * 60, ["second-copy"])):
        later(desk, minutes)
        with pytest.raises(Unavailable):
            tick(desk)
        tick(desk)  # too soon to try again
        assert desk.alerts() == alerts
    assert [each.is_current for each in status_of(desk.folder).second_copies] == [False, True]
    server.start()
    later(desk, 26 * 60)
    tick(desk)
    assert desk.alerts() == []


def test_a_silent_server_times_out_can_be_cancelled_and_never_holds_up_saving(
    desk, server, relay, monkeypatch
):
    start_encrypted(desk, server.place(port=relay.port), LOGIN)
    relay.is_silent, sent, progress, ended = True, relay.sent, Progress(), []

    def hang():
        with pytest.raises(Cancelled):
            refresh_history(desk.folder.history, progress)
        ended.append(True)

    threading.Thread(target=hang, daemon=True).start()
    wait_until(lambda: relay.sent > sent)
    assert desk.edit({"plan.txt": "two"}) and status_of(desk.folder).second_copies and not ended
    progress.cancelled = True
    wait_until(lambda: ended)
    monkeypatch.setattr(network, "_ANSWER_SECONDS", 0.1)
    with pytest.raises(Unavailable, match="no answer in time"):
        refresh(desk)


def test_testing_the_connection_tells_the_causes_apart(server, tmp_path):
    prepare.check_connection(server.place(), LOGIN, Progress())
    assert not list(server.root.rglob("*.age"))
    with pytest.raises(SignInRefused, match="did not accept the user name and password"):
        prepare.check_connection(server.place(), Login(LOGIN.user, "wrong"), Progress())
    with pytest.raises(Unavailable, match="could not be reached"):
        prepare.check_connection(server.place(port=free_port()), LOGIN, Progress())
    untrusted = RunningServer("wsgidav", tmp_path / "untrusted", self_signed(tmp_path))
    try:
        with pytest.raises(StorageFailed, match=r"certificate .* is not trusted"):
            prepare.check_connection(parse_server(f"https://127.0.0.1:{untrusted.port}"), LOGIN, Progress())
    finally:
        untrusted.kill()


def self_signed(folder):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    now, day, pem = datetime.datetime.now(datetime.UTC), datetime.timedelta(1), serialization.Encoding.PEM
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    (folder / "certificate.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "key.pem").write_bytes(private)
    return folder / "certificate.pem", folder / "key.pem"


@pytest.mark.parametrize("has_keyring", [False, True])
def test_the_password_is_in_the_keyring_or_one_private_file(
    desk, server, private_home, monkeypatch, has_keyring
):
    kept = {}
    if has_keyring:
        monkeypatch.setattr(keyring, "set_password", lambda service, name, value: kept.update({name: value}))
        monkeypatch.setattr(keyring, "get_password", lambda service, name: kept.get(name))
        monkeypatch.setattr(keyring, "delete_password", lambda service, name: kept.pop(name))

    def holders():
        files = (each for each in private_home.rglob("*") if each.is_file() and each.suffix != ".lock")
        return [each for each in files if LOGIN.secret.encode() in each.read_bytes()]

    start_encrypted(desk, server.place(), LOGIN)
    assert [each.parent.name for each in holders()] == ([] if has_keyring else ["secrets"])
    assert len(kept) == has_keyring and all(
        os.name == "nt" or not each.stat().st_mode & 0o77 for each in holders()
    )
    second_copies.stop(desk.library, desk.folder, lambda place: True, Progress())
    assert not (holders() or kept)


def test_s3_is_given_its_keys_and_told_to_look_for_no_others(monkeypatch):
    given = {}
    monkeypatch.setattr(network.opendal, "AsyncOperator", lambda kind, **options: given.update(options))
    network.NetworkStorage(parse_server("s3://bucket", "http://127.0.0.1:1"), LOGIN, Progress())
    assert given["disable_config_load"] == given["disable_ec2_metadata"] == "true"
    assert (given["access_key_id"], given["secret_access_key"]) == (LOGIN.user, LOGIN.secret) and given[
        "region"
    ]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ((" HTTPS://Cloud.example/dav/My files/ ",), Server("https://cloud.example/dav/My%20files")),
        (("cloud.example/dav/My%20files",), Server("https://cloud.example/dav/My%20files")),
        (
            ("s3://b//p/", "s3.eu-west-2.example"),
            Server("s3://b/p", "https://s3.eu-west-2.example", "eu-west-2"),
        ),
        (("http://localhost:8080",), Server("http://localhost:8080")),
    ],
)
def test_addresses_as_people_type_them(given, expected):
    assert parse_server(*given) == expected


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (("http://cloud.example",), "--allow-http"),
        (("s3://bucket", "http://s3.example"), "--allow-http"),
        (("https://anna:hunter2@cloud.example",), "separately"),
        (("https://cloud.example/apps/files/?dir=/",), "page in the browser"),
        (("s3://bucket",), "needs its endpoint"),
        (("ftp://cloud.example",), "cannot be used"),
        (("https://cloud.example:port",), "cannot be used"),
    ],
)
def test_an_address_that_cannot_be_used_is_refused_with_the_cause(given, said):
    with pytest.raises(BadInput, match=said) as refused:
        parse_server(*given)
    assert "hunter2" not in str(refused.value)
