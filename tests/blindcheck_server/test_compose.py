"""What compose.yaml hands to each container."""

import yaml

from blindcheck.judges.presets import PRESETS
from tests.needs import ROOT

SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
KEYS = {preset.key_env for preset in PRESETS.values() if preset.key_env}


def test_provider_keys_reach_the_processes_that_call_models_and_no_other():
    for name in ("web", "worker"):
        assert set(SERVICES[name]["environment"]) >= KEYS
    assert KEYS.isdisjoint(SERVICES["annotators"]["environment"])
    assert "env_file" not in SERVICES["annotators"]


def test_every_process_gets_the_proxy_the_certificates_and_the_host_names():
    needed = {"HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "BLINDCHECK_ALLOWED_HOSTS"}
    for name in ("web", "worker", "annotators"):
        assert set(SERVICES[name]["environment"]) >= needed
        assert any("BLINDCHECK_CA_FILE" in volume for volume in SERVICES[name]["volumes"])
