import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._model.redaction import redacted


@pytest.mark.parametrize(
    "message",
    [
        'unable to start container process: exec: "SECRET": executable file not found in $PATH',
        "Readiness probe failed: SECRET",
        'Liveness probe failed: Get "http://127.0.0.1/?token=SECRET": connection refused',
        'Exec lifecycle hook ([sh -c SECRET]) for Container "a" failed',
        'Pod "a" is invalid: spec.containers[0].env[1].value: Invalid value: "SECRET"',
    ],
)
def test_commands_and_their_output_are_cut_once(message):
    assert "SECRET" not in redacted(message)
    assert redacted(redacted(message)) == redacted(message)


@pytest.mark.parametrize(
    "message", ["Readiness probe failed: HTTP probe failed with statuscode: 503", 'secret "db" not found']
)
def test_the_kubelets_own_words_stay(message):
    assert redacted(message) == message
