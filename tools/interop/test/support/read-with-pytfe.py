"""Reads a workspace through HashiCorp's typed client, and prints what that made of it as JSON."""

import json
import sys

from pytfe import TFEClient, TFEConfig

organization, name = sys.argv[1:]
tfe = TFEClient(TFEConfig.from_env())

workspace = tfe.workspaces.read(name, organization=organization)
runs = [tfe.runs.read(run.id) for run in tfe.runs.list(workspace.id)]
newest, oldest = runs[0], runs[-1]
configuration = tfe.configuration_versions.read(newest.configuration_version.id)
state = tfe.state_versions.read_current(workspace.id)
outputs = list(tfe.state_versions.list_outputs(state.id))
changes = tfe.plans.read_json_output(newest.plan.id)["resource_changes"]

json.dump(
    {
        "locked": workspace.locked,
        "variables": [variable.key for variable in tfe.variables.list(workspace.id)],
        "allVariables": sorted(variable.key for variable in tfe.variables.list_all(workspace.id)),
        "runs": [run.status for run in runs],
        "isConfirmable": newest.actions.is_confirmable,
        "configuration": configuration.status,
        "isGzip": tfe.configuration_versions.download(configuration.id)[:2] == b"\x1f\x8b",
        "destructions": tfe.plans.read(newest.plan.id).resource_destructions,
        "actions": [change["change"]["actions"] for change in changes],
        "apply": tfe.applies.read(oldest.apply.id).status,
        "isProcessed": state.resources_processed,
        "outputs": {output.name: tfe.state_version_outputs.read(output.id).value for output in outputs},
    },
    sys.stdout,
)
