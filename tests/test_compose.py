"""What can be tried of the compose file with no Docker engine."""

import os
import subprocess
import sys

import pytest
import yaml

from evals.harness import ROOT

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


@pytest.mark.parametrize("name", ["api", "worker"])
def test_a_health_check_tells_well_from_ill_and_uses_no_proxy(name, standin, refusing_proxy):
    _, _, *arguments, _, path = SERVICES[name]["healthcheck"]["test"]
    command = [sys.executable, *arguments, standin.url.rpartition(":")[2], path]
    proxied = os.environ | {"HTTP_PROXY": refusing_proxy["HTTPS_PROXY"], "NO_PROXY": ""}
    for status in (200, 503):
        standin.script("other", match=path, status=status, body={}, times=1)
    assert [subprocess.run(command, env=proxied).returncode for _ in range(2)] == [0, 1]


@pytest.mark.parametrize("name", ["api", "worker"])
def test_the_data_folder_outlives_its_container(name):
    assert f"data:{SERVICES[name]['environment']['RESEARCH_DATA_DIR']}" in SERVICES[name]["volumes"]
