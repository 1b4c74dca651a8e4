import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._model.redaction import redacted, without_private_values


@pytest.mark.parametrize(
    "message",
    [
        'unable to start container process: exec: "SECRET": executable file not found in $PATH',
        "Readiness probe failed: SECRET",
        'Liveness probe failed: Get "http://127.0.0.1/?token=SECRET": connection refused',
        'Exec lifecycle hook ([sh -c SECRET]) for Container "a" failed',
        'Pod "a" is invalid: spec.containers[0].env[1].value: Invalid value: "SECRET"',
        'Job.batch "a" is invalid: spec.template: Invalid value: {"Args":["SECRET"]}: field is immutable',
        "spec.template: Invalid value: core.PodTemplateSpec{Args:[]string{SECRET}}: field is immutable",
        'metadata.annotations[example.org/token]: Invalid value: "SECRET": must be a 32bit integer',
        '.spec.containers[name="a"].envFrom: expected list, got &{SECRET}',
        "container &Container{Name:a,Args:[SECRET]} start failed",
        'error during container init: setenv: invalid argument "A=SECRET"',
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


def test_a_manifests_own_values_are_cut_whatever_the_words():
    container = {"image": "shop:1.2.3", "env": [{"name": "PASSWORD", "value": "hunter2"}], "args": ["--key=abc", "80"]}
    manifest = {"metadata": {"annotations": {"note": "for eyes only"}}, "spec": {"containers": [container]}}
    message = "shop:1.2.3 on 80 has PASSWORD hunter2, --key=abc and for eyes only"
    assert (
        without_private_values(message, manifest)
        == "shop:1.2.3 on 80 has PASSWORD [left out], [left out] and [left out]"
    )
