"""Arrays that are on a GPU. Each library is skipped where it is not installed."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from perrin import Coulomb, Mobility, Simulation

from harness import why_no_card

N = 3000
RANDOM = np.random.default_rng(1)
# Numbers that single precision holds exactly.
X = np.round(RANDOM.uniform(0, 40, (N, 3)) * 256) / 256
F = RANDOM.integers(-9, 10, (3, N, 3)).astype(float)


@pytest.fixture(params=["cupy", "torch", "jax"])
def library(request):
    if why_no_card():
        pytest.skip(f"GPU: {why_no_card()}")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    module = pytest.importorskip(request.param)
    send, fetch = {
        "cupy": (lambda a: module.asarray(a), lambda a: a.get()),
        "torch": (lambda a: module.as_tensor(a, device="cuda"), lambda a: a.cpu().numpy()),
        "jax": (lambda a: module.numpy.asarray(a), np.asarray),
    }[request.param]
    return SimpleNamespace(name=request.param, module=module, send=send, fetch=fetch)


def assert_answers(library, found, given, expected):
    assert type(found) is type(given)
    assert found.__dlpack_device__() == given.__dlpack_device__()
    assert library.fetch(found).itemsize == library.fetch(given).itemsize
    np.testing.assert_allclose(library.fetch(found), expected, atol=1e-4, rtol=1e-4)


def test_answers_are_of_the_arrays_own_kind(library, placement):
    spheres, charges = (
        Mobility(40, 1, placement=placement, columns=2),
        Coulomb(40, placement=placement),
    )
    for each in (spheres, charges):
        each.set_positions(X)
    velocities, noise, found = spheres.apply(F), spheres.noise(3, seed=1), charges.apply(F[..., 0])
    for kind in ("f8", "f4", "i4"):
        x, f = library.send(X.astype(kind.replace("i", "f"))), library.send(F.astype(kind))
        spheres.set_positions(x)
        assert_answers(library, spheres.apply(f), f, velocities)
        assert_answers(library, spheres.apply(f[1]), f, velocities[1])
        assert_answers(library, spheres.noise(3, seed=1), x, noise)
        for ours, expected in zip(charges.apply(f[..., 0]), found, strict=True):
            assert_answers(library, ours, f, expected)


def test_positions_on_a_card_choose_it_and_bad_arrays_are_refused(library):
    spheres = Mobility(40, library.send(np.ones(N)))
    spheres.set_positions(library.send(X))
    assert spheres.placement == "gpu"
    with pytest.raises(ValueError, match=r"forces\[1,7\] is not finite"):
        spheres.apply(library.send(np.where(np.arange(3 * N).reshape(3, N, 1) == N + 7, np.nan, F)))
    with pytest.raises(TypeError, match="32 or 64 bits"):
        spheres.apply(library.send(F.astype("f2")))


def test_results_that_are_kept_or_still_in_use_are_not_reused(library):
    spheres, f = Mobility(40, 1), library.send(F[0])
    spheres.set_positions(library.send(X))
    kept = spheres.apply(f)
    total = sum(spheres.apply(n * f) for n in range(20))
    del spheres
    np.testing.assert_allclose(library.fetch(total), 190 * library.fetch(kept), atol=0.05)


@pytest.mark.parametrize("library", ["torch"], indirect=True)
def test_it_waits_for_another_stream_and_copies_no_array_to_the_host(library):
    torch = library.module
    spheres, x, f = Mobility(40, 1), library.send(X), library.send(F[0])
    spheres.set_positions(x)
    expected = spheres.apply(F[0])
    with torch.cuda.stream(torch.cuda.Stream()):
        late = torch.zeros_like(f)
        torch.cuda._sleep(10**8)
        late += f
        assert_answers(library, spheres.apply(late), f, expected)

    # A long sum, which the card is still working on when it is handed over.
    cloud, many = Mobility("open", 1), library.send(RANDOM.uniform(0, 200, (60000, 3)))
    cloud.set_positions(many)
    for sign, stream in ((1, torch.cuda.default_stream()), (-1, torch.cuda.Stream())):
        with torch.cuda.stream(stream):
            velocities = cloud.apply(sign * many)
            assert sign * velocities.min() > 0
            assert sign * velocities.max() > 0

    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        spheres.set_positions(x)
        spheres.apply(f)
        spheres.noise()
    profile.export_chrome_trace("trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    copies = [event for event in events if event.get("cat") == "gpu_memcpy"]
    assert any("DtoD" in copy["name"] for copy in copies)
    assert all(copy["args"]["bytes"] < N for copy in copies if "DtoD" not in copy["name"])
    with pytest.raises(BufferError, match="detach"):
        spheres.apply(f.requires_grad_())


def test_a_force_can_work_on_the_card(library, placement):
    config = {
        "box": {"size": 40},
        "particles": {"types": {"a": {"radius": 1, "count": N}}},
        "fluid": {"kT": 0},
        "hydrodynamics": {"tolerance": 1e-6},
        "compute": {"placement": placement},
        "run": {"dt": 1e-3, "steps": 5, "seed": 1},
    }
    on_host, on_card, like, seen = Simulation(config), Simulation(config), library.send(X), []
    on_host.add_force(lambda x: 20 - x)
    on_card.add_force(lambda x: seen.append(type(x)) or 20 - x, like=like)
    on_host.run()
    on_card.run()
    assert seen == [type(like)] * 5
    np.testing.assert_allclose(on_card.positions, on_host.positions, atol=1e-5)
