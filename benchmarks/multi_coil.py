"""ESPIRiT and L1-wavelet against BART and SigPy, on 32 phantom slices with 8 simulated coils.

Needs the `bart` program and `pip install sigpy`. BART runs a process for each slice, on as many cores as torch uses;
its files are written beforehand. SigPy is timed on two slices and scaled, since it is much slower. All three solve
with the same maps. On a middle slice each peer gets its best regularisation, and BART the fewest steps that come
within 0.1 dB of its default 30. clinrecon keeps its default regularisation, and takes the fewest steps that match both
peers' PSNR. SLICES=4 in the environment gives a quick run.
"""

import os
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import torch
from sigpy.mri.app import EspiritCalib, L1WaveletRecon
from timing import compare

from clinrecon.cohorts import CohortSettings, open_cohort
from clinrecon.mri.acquisition import Acquisition, Undersampling
from clinrecon.mri.classical import l1_wavelet, reconstruct
from clinrecon.mri.coils import simulate_coils
from clinrecon.study.methods.classical import L1Wavelet

SLICES, SIDE, COILS, PEER_STEPS = int(os.environ.get("SLICES", 32)), 240, 8, 30
MIDDLE = [SLICES // 2, SLICES // 2 - 1]
ALL = range(SLICES)


def bart(folder: Path, command: str, slices=ALL) -> None:
    """Run ``command`` for each slice, whose number replaces ``#``."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    run = partial(subprocess.run, cwd=folder, env=environment, check=True, capture_output=True)
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        list(pool.map(run, (["bart", *command.replace("#", str(index)).split()] for index in slices)))


def save(folder: Path, name: str, stack: torch.Tensor) -> None:
    for index, coils in enumerate(stack.numpy()):
        (folder / f"{name}{index}.hdr").write_text(f"# Dimensions\n{SIDE} {SIDE} 1 {COILS}\n")
        coils.tofile(folder / f"{name}{index}.cfl")


def load(folder: Path, name: str, slices=ALL) -> np.ndarray:
    return np.stack([np.fromfile(folder / f"{name}{index}.cfl", "c8").reshape(-1, SIDE, SIDE) for index in slices])


def sigpy(work: Callable[[int], np.ndarray]) -> tuple[np.ndarray, float]:
    """The results for the middle slices, and the seconds that the whole stack would take."""
    start = perf_counter()
    results = np.stack([work(index) for index in MIDDLE])
    return results, (perf_counter() - start) * SLICES / len(MIDDLE)


def espirit_race(folder: Path, acquired: Acquisition, coils: np.ndarray, truth: np.ndarray) -> None:
    def agreement(maps: np.ndarray, slices=ALL) -> str:
        return f"{np.abs((maps.conj() * coils).sum(1))[truth[slices] > 0].mean():.5f}"

    compare("ESPIRiT against BART", lambda: bart(folder, "ecalib -m1 k# e#"), lambda: replace(acquired).maps, 1)
    theirs, seconds = sigpy(lambda index: EspiritCalib(acquired.kspace[0, index].numpy(), show_pbar=False).run())
    print(f"  SigPy {seconds:.1f} s. Agreement with the true coils in the head: clinrecon ", end="")
    print(
        f"{agreement(acquired.maps[0].numpy())}, BART {agreement(load(folder, 'e'))}, SigPy {agreement(theirs, MIDDLE)}"
    )


def wavelet_race(folder: Path, acquired: Acquisition, truth: np.ndarray) -> None:
    def psnr(images: np.ndarray, slices=ALL) -> float:
        return -10 * np.log10(np.mean((np.abs(images).reshape(-1, SIDE, SIDE) - truth[slices]) ** 2))

    def pics(weight: float, steps: int, slices=ALL) -> float:
        bart(folder, f"pics -S -l1 -r{weight} -i{steps} k# m# x#", slices)
        return psnr(load(folder, "x", slices), slices)

    def theirs(weight: float, index: int) -> np.ndarray:
        kspace, maps = acquired.kspace[0, index].numpy(), acquired.maps[0, index].numpy()
        return L1WaveletRecon(kspace, maps, weight, max_iter=PEER_STEPS, alpha=1, show_pbar=False).run()

    def ours(steps: int) -> np.ndarray:
        solver = partial(l1_wavelet, regularisation=L1Wavelet().regularisation, iterations=steps)
        return reconstruct(acquired, solver, torch.device("cpu")).slices[0]

    weights = (0.001, 0.002, 0.004, 0.008, 0.016)
    best = max(weights, key=lambda weight: psnr(theirs(weight, MIDDLE[0]), MIDDLE[:1]))
    images, seconds = sigpy(partial(theirs, best))
    top, weight = max((pics(weight, PEER_STEPS, MIDDLE[:1]), weight) for weight in weights)
    enough = next((steps for steps in (10, 15, 20) if pics(weight, steps, MIDDLE[:1]) > top - 0.1), PEER_STEPS)
    goal, middle = pics(weight, enough), psnr(images, MIDDLE)
    for steps in range(6, 60):
        there = psnr((result := ours(steps))[MIDDLE], MIDDLE)
        if psnr(result) >= goal and there >= middle:
            break
    compare(f"L1-wavelet, {steps} steps against BART's {enough}", lambda: pics(weight, enough), lambda: ours(steps), 1)
    print(f"  PSNR: clinrecon {psnr(result):.2f} dB, BART {goal:.2f} dB (-r{weight})")
    print(f"  SigPy {seconds:.1f} s; on its slices {middle:.2f} dB (weight {best}), clinrecon {there:.2f} dB")
    start = perf_counter()
    result = ours(L1Wavelet().iterations)
    print(f"  With its default steps: clinrecon {perf_counter() - start:.3f} s, {psnr(result):.2f} dB")


def main() -> None:
    settings = CohortSettings(source="phantom", cases=1, shape=(SIDE, SIDE, SLICES), channels=("t2",))
    image = open_cohort(settings, seed=0).cases[0].load().image
    truth, rng = image.slices[0] / image.data.max(), np.random.default_rng(0)
    condition = Undersampling(mask="poisson", fraction=0.2, noise=0.002)
    mask, coils = condition.sampling_mask((SIDE, SIDE), 0), simulate_coils((SIDE, SIDE), COILS, rng)
    mask[SIDE // 2 - 12 : SIDE // 2 + 12, SIDE // 2 - 12 : SIDE // 2 + 12] = True  # The peers' calibration region.
    kspace = condition.sample(torch.tensor(truth), mask, rng, maps=coils)
    acquired = Acquisition(kspace[None], mask, (SIDE, SIDE), image.affine, image.channels)
    with TemporaryDirectory() as name:
        save(folder := Path(name), "k", kspace)
        save(folder, "m", acquired.maps[0])
        espirit_race(folder, acquired, coils.numpy(), truth)
        wavelet_race(folder, acquired, truth)


if __name__ == "__main__":
    main()
