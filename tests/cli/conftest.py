"""Tests of the command line. To run them on any binary: SMEMKIT_TOOL=PATH pytest tests/cli"""

import functools

import pytest
from tool import run


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@functools.cache
def device_report():
    return run("info").stdout.decode()


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and "default device: cuda" not in device_report():
        pytest.skip("no GPU is usable")
    return request.param
