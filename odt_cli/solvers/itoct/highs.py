"""One model on HiGHS, on one thread."""

from collections.abc import Callable

import highspy
import numpy as np

from odt_cli.solvers.itoct.milp import Milp
from odt_cli.solvers.itoct.precision import Precision

_SETTINGS: dict[str, bool | float | str] = {
    "output_flag": False,
    "threads": 1,
    "mip_rel_gap": 0.0,
    # The relaxation says nothing until the upper tests are nearly chosen, so plain branching serves best.
    "presolve": "off",
    "mip_pscost_minreliable": 0,
    "mip_pool_soft_limit": 1,
    "mip_lp_age_limit": 0,
    "mip_allow_cut_separation_at_nodes": False,
    "mip_detect_symmetry": False,
    "mip_find_analytic_centre": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_root_reduced_cost": False,
}


def minimise(
    model: Milp,
    start: np.ndarray,
    precision: Precision,
    seed: int,
    on_solution: Callable[[np.ndarray], None],
    should_stop: Callable[[float], bool],
) -> float:
    """The solver's last bound, in units. `should_stop` is asked now and then, and told the bound so far."""
    highs = highspy.Highs()
    for name, value in {**_SETTINGS, "mip_abs_gap": precision.gap, "random_seed": seed % 2**31}.items():
        _check(highs.setOptionValue(name, value), f"the option {name} = {value}")
    _check(highs.passModel(_as_lp(model, precision.unit)), "the model")
    _check(highs.setSolution(len(start), np.arange(len(start), dtype=np.int32), start), "the first solution")
    highs.cbMipImprovingSolution += lambda event: on_solution(np.array(event.data_out.mip_solution))
    highs.cbMipInterrupt += lambda event: event.interrupt(should_stop(event.data_out.mip_dual_bound))
    highs.run()
    status = highs.getModelStatus()
    if status == highspy.HighsModelStatus.kMemoryLimit:
        raise MemoryError
    if status == highspy.HighsModelStatus.kOptimal:
        on_solution(np.array(highs.getSolution().col_value))
    elif status != highspy.HighsModelStatus.kInterrupt:
        raise RuntimeError(f"HiGHS ended with the status {highs.modelStatusToString(status)}")
    return highs.getInfo().mip_dual_bound


def _check(status: highspy.HighsStatus, given: str) -> None:
    """HiGHS raises nothing: it would go on with its own default, such as a gap that proves less."""
    if status == highspy.HighsStatus.kError:
        raise RuntimeError(f"HiGHS {highspy.Highs().version()} refused {given}")


def _as_lp(model: Milp, unit: float) -> highspy.HighsLp:
    n_rows, n_columns = model.matrix.shape
    is_equation = np.arange(n_rows) < model.n_nodes
    lp = highspy.HighsLp()
    lp.num_row_, lp.num_col_ = n_rows, n_columns
    lp.col_cost_, lp.offset_ = model.cost / unit, model.offset / unit
    lp.col_lower_, lp.col_upper_ = np.zeros(n_columns), np.ones(n_columns)
    lp.row_lower_, lp.row_upper_ = is_equation.astype(float), np.where(is_equation, 1, np.inf)
    binaries = [highspy.HighsVarType.kInteger] * model.n_binaries
    lp.integrality_ = binaries + [highspy.HighsVarType.kContinuous] * (n_columns - model.n_binaries)
    matrix = lp.a_matrix_
    matrix.format_ = highspy.MatrixFormat.kRowwise
    matrix.start_, matrix.index_, matrix.value_ = model.matrix.indptr, model.matrix.indices, model.matrix.data
    return lp
