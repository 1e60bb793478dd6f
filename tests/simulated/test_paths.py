"""Each call in tests/library/device/paths_test.cpp reaches the kernels that it is there for."""

import re
import subprocess

import pytest
from checker import BUILD
from simulated import assert_passed_clean, conflicts, run_tests

# The kernels that one call launches, in order, without "_kernel". A "+" marks one whose count only
# follows from a size or a seed.
KERNELS = {
    "add_contiguous": "contiguous",
    "add_broadcast": "strided",
    "add_short_rows": "strided",
    "add_transposed": "transpose contiguous",
    "transpose_tiles": "transpose",
    "transpose_byte_tiles": "transpose",
    "transpose_half_tiles": "transpose",
    "transpose_odd": "permute",
    "transpose_odd_bytes": "permute",
    "transpose_channels": "permute",
    "transpose_long_runs": "strided",
    "scan_one_tile": "scan",
    "scan_carries": "scan",
    "scan_column_carries": "scan",
    "scan_short_lines": "scan",
    "scan_wide_tiles": "scan",
    "scan_reverse_carries": "scan",
    "scan_prefetches": "scan",
    "scan_scattered": "scan",
    "scan_product": "scan",
    "scan_log_sum_exp": "scan",
    "scan_in_parts": "scan+",
    "recurrence_lines": "scan",
    "recurrence_columns": "scan",
    "recurrence_one_factor": "scan",
    "recurrence_broadcast": "scan",
    "ewma_lines": "scan",
    "ewma_columns": "scan",
    "ewma_unadjusted": "scan",
    "reduce_one_block": "fold",
    "reduce_split": "fold merge",
    "reduce_short_lines": "fold",
    "reduce_wide_tiles": "fold",
    "reduce_two_runs": "fold merge",
    "reduce_long_merge": "fold merge merge",
    "reduce_variance_lines": "fold",
    "reduce_variance_columns": "fold merge",
    "reduce_index_short_lines": "fold",
    "reduce_index_split": "fold merge",
    "reduce_index_scattered": "fold",
    "reduce_counted": "fold",
    "reduce_in_parts": "fold+ merge merge",
    "average_line": "plane",
    "average_plane": "plane",
    "average_volume": "volume",
    "average_box": "box",
    "average_box_totals": "box",
    "average_box_totals_of_totals": "box",
    "average_box_channels": "box",
    "average_lines": "lines",
    "average_lines_from_sums": "tile_sums lines",
    "average_columns": "columns",
    "average_slide_gap": "slide",
    "average_half_line": "box",
    "average_runs": "runs",
    "average_laps": "slide slide+",
    "rolling_cut_runs": "slide",
    "rolling_short_middles": "slide",
    "rolling_long_middles": "slide",
    "rolling_side_by_side": "slide",
    "rolling_columns": "columns",
    "rolling_odd_columns": "slide",
    "rolling_short_lines": "slide",
    "rolling_gap": "slide",
    "rolling_gap_columns": "columns",
    "rolling_count": "slide slide slide",
    "stencil_plane": "plane",
    "stencil_plane_5x5": "plane",
    "stencil_plane_9x9": "plane",
    "stencil_volume": "volume",
    "stencil_box": "box",
    "stencil_box_many_weights": "deliver+ box",
    "stencil_spaced_runs": "runs",
    "stencil_windowed_runs": "runs",
    "stencil_direct": "deliver+ direct",
    "stencil_fused_rows": "march_rows march_rows march_rows",
    "stencil_fused_odd_rows": "march_rows march_rows box",
    "stencil_fused_planes": "march_planes march_planes",
    "stencil_fused_odd_planes": "march_planes",
    "stencil_segments": "cascade",
    "stencil_segments_of_halves": "cascade",
    "stencil_marching_star": "cascade",
    "stencil_source_rows": "march_rows cascade",
    "stencil_source_odd_rows": "march_rows",
    "stencil_source_planes": "march_planes march_planes",
    "stencil_source_odd_planes": "march_planes",
    "filter_plane": "cascade",
    "filter_channels": "cascade",
    "filter_volume": "cascade",
    "filter_integers": "cascade",
    "filter_integer_volume": "cascade",
    "filter_direct": "deliver+ direct",
    "filter_wrapping_to_64_bits": "cascade cascade",
    "filter_vanishing_weights": "cascade",
    "filter_integer_means": "cascade",
    "filter_turned_means": "cascade",
    "filter_extremes": "cascade",
    "filter_long_extremes": "cascade",
    "filter_wide_extremes": "cascade",
    "filter_footprint_steps": "cascade",
    "filter_heights": "deliver direct",
    "filter_median_3x3": "cascade",
    "filter_median_5x5": "cascade",
    "filter_median_7x7": "cascade",
    "filter_median_volume": "cascade",
    "filter_sorted_disk": "cascade",
    "filter_sorted_tiles": "cascade",
    "filter_median_of_four_axes": "direct",
    "rolling_short_medians": "cascade",
    "rolling_ragged_medians": "cascade",
    "rolling_long_medians": "cascade",
}

# The main paths of the tuned kernels.
CONFLICT_FREE = {
    "transpose_tiles",
    "transpose_byte_tiles",
    "transpose_half_tiles",
    "transpose_channels",
    "scan_carries",
    "scan_column_carries",
    "reduce_split",
    "reduce_short_lines",
    "average_line",
    "average_plane",
    "average_box",
    "average_lines",
    "rolling_cut_runs",
    "rolling_short_middles",
    "rolling_long_middles",
    "rolling_side_by_side",
    "rolling_columns",
    "stencil_plane",
    "stencil_plane_9x9",
    "stencil_fused_planes",
}


def test_every_path_is_listed():
    command = [BUILD / "bin/smemkit_device_tests", "--gtest_list_tests"]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert set(re.findall(r"MatchPlainLoops/(\w+)", listing)) == set(KERNELS)


@pytest.mark.parametrize("path", KERNELS)
def test_path(path):
    result = run_tests("smemkit_device_tests", f"*/{path}")
    assert_passed_clean(result)
    launches = result.report["launches"]
    modes = 5 if path.startswith(("average", "stencil", "filter")) else 1
    names = [re.search(r"(\w+)_kernel", launch["kernel"])[1] for launch in launches]
    one_call = re.sub(r"(\w+)(\+?) ?", r"(\1 )\2", KERNELS[path])
    assert re.fullmatch(one_call * modes, " ".join([*names, ""])), names
    if path in CONFLICT_FREE:
        in_default_mode = launches[: len(launches) // modes]
        assert [conflicts(launch) for launch in in_default_mode] == [0] * len(in_default_mode)
