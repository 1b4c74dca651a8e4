import pytest


@pytest.mark.parametrize("scenario", ["ops", "capacity", "resources"])
def test_the_scenario_converges_is_idempotent_and_verifies(run_molecule, scenario):
    run_molecule(scenario)
