from support.running import run_molecule


def test_the_molecule_scenario_passes():
    assert "All assertions passed" in run_molecule("sandbox").output
