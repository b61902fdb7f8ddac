import json
import random
from collections import Counter

import numpy as np
import pytest

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.storage.archive import read_archive, write_archive
from csdesk.engine.storage.model_file import load_model
from csdesk.engine.storage.project_file import load_project
from tests.formats.stored import RELEASED, decide, reopened_run

FILES = sorted(
    [*RELEASED.glob("forest-1.*"), *RELEASED.glob("tree-1.*"), *RELEASED.glob("*-2.cs*")]
)


def open_model(path):
    if path.suffix != ".csdesk":
        return load_model(path).model
    project, findings = load_project(path, Runner())
    if findings or not project.results:
        raise InputError(" ".join(finding.message for finding in findings))
    return reopened_run(project).model


def alter(content, pick):
    altered, at = bytearray(content), pick.randrange(len(content) + 1)
    end = pick.choice([at + 1, at + 1, at + 1, None])
    altered[at:end] = pick.choice([b"", b"9", b"\xff", b"-"])
    return bytes(altered)


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_a_damaged_file_is_refused_or_gives_the_very_same_model(file, write):
    content, expected, refusals = file.read_bytes(), decide(open_model(file)), []
    for seed in range(60):
        try:
            model = open_model(write(alter(content, random.Random(seed)), file.name))
        except InputError as error:
            refusals.append(str(error))
        else:
            np.testing.assert_array_equal(decide(model).expected_costs, expected.expected_costs)
    assert len(refusals) > 40
    assert all(file.name in refusal and "damaged" in refusal for refusal in refusals)


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_a_file_that_was_edited_and_packed_again_is_refused_or_works(file, tmp_path):
    """Its checksums are right, so only the checks of its content stand before the kernels."""
    members, path, outcomes = read_archive(file), tmp_path / file.name, Counter()
    document = "project.json" if file.suffix == ".csdesk" else "model.json"
    for seed in range(70):
        pick = random.Random(seed)
        name = pick.choice([document, *pick.sample(list(members), 2)])
        write_archive(members | {name: alter(members[name], pick)}, path)
        try:
            chances = decide(open_model(path)).probabilities
        except InputError:
            outcomes["refused"] += 1
        else:
            outcomes["worked"] += 1
            np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert outcomes["refused"] > 20
    assert outcomes["worked"] > 0


def test_a_project_of_a_newer_release_is_refused_with_the_reason(tmp_path):
    members = read_archive(RELEASED / "forest-1.csdesk")
    newer = json.loads(bytes(members["project.json"])) | {"version": 99}
    write_archive(members | {"project.json": json.dumps(newer).encode()}, tmp_path / "newer")
    with pytest.raises(InputError, match="newer csdesk, in format 99"):
        load_project(tmp_path / "newer", Runner())


def test_results_that_point_at_no_forest_are_not_used(tmp_path):
    members = read_archive(RELEASED / "picked-2.csdesk")
    origins = next(name for name in members if name.endswith("/origins"))
    beyond = np.frombuffer(members[origins], "<i8") + 10**9
    document = json.loads(bytes(members["project.json"]))
    document["results"]["selection"] |= {"cut": None, "candidate": -1}
    for edit in ({origins: beyond.tobytes()}, {"project.json": json.dumps(document).encode()}):
        write_archive(members | edit, tmp_path / "edited.csdesk")
        with pytest.raises(InputError, match=r"another forest|chosen forest is unknown"):
            open_model(tmp_path / "edited.csdesk")
