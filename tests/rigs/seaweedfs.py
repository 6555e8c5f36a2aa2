"""The second copy on SeaweedFS's S3 server, which checks signatures. It needs the `weed` program."""

import json
import random
import subprocess
from contextlib import closing

import boto3
import pytest

from tests.second_copy.servers import BUCKET, LOGIN, Relay, free_port, is_listening
from tests.second_copy.support import by_key, recovered_timeline, refresh, set_up_encrypted, timeline
from tests.support import wait_until
from timemachine.errors import SignInRefused, TimeMachineError, Unavailable
from timemachine.second_copy import prepare
from timemachine.second_copy.storage.server import Login, parse_server
from timemachine.system.progress import Progress


def accepts(place):
    try:
        prepare.check_connection(place, LOGIN, Progress())
    except TimeMachineError:  # it is still starting
        return False
    return True


def test_a_history_comes_back_after_an_upload_was_cut_off(desk, tmp_path):
    keys = [{"accessKey": LOGIN.user, "secretKey": LOGIN.secret}]
    (tmp_path / "s3.json").write_text(
        json.dumps({"identities": [{"name": "a", "credentials": keys, "actions": ["Admin"]}]})
    )
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    command = [
        "weed",
        "server",
        "-s3",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        f"-dir={tmp_path}",
        "-volume.max=20",
    ]
    command += [
        f"-s3.config={tmp_path / 's3.json'}",
        "-master.volumeSizeLimitMB=64",
        "-master.telemetry=false",
    ]
    command += [f"-{name}={port}" for name, port in ports.items()]
    server = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        wait_until(lambda: is_listening(ports["s3.port"]), 60)
        with closing(Relay(ports["s3.port"])) as relay:
            place = parse_server(f"s3://{BUCKET}/copies", f"http://127.0.0.1:{relay.port}")
            make_bucket(ports["s3.port"])
            wait_until(lambda: accepts(place), 90)
            with pytest.raises(SignInRefused):
                prepare.check_connection(place, Login(LOGIN.user, "wrong"), Progress())
            desk.edit({"film.bin": random.Random(1).randbytes(30_000_000)})
            set_up_encrypted(desk, place, LOGIN)
            relay.cut_after = 20_000_000
            with pytest.raises(Unavailable):
                refresh(desk)
            relay.cut_after = None
            assert not refresh(desk).remarks
            assert recovered_timeline(place, by_key(), LOGIN) == timeline(desk)
    finally:
        server.kill()
        server.wait()


def make_bucket(port):
    keys = {"aws_access_key_id": LOGIN.user, "aws_secret_access_key": LOGIN.secret}
    boto3.client("s3", "us-east-1", endpoint_url=f"http://127.0.0.1:{port}", **keys).create_bucket(
        Bucket=BUCKET
    )
