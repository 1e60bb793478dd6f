#pragma once

#include <vector>

#include "cli/command.hpp"

namespace smemkit::cli {

Command add_command();
Command ewma_command();
Command gaussian_filter_command();
Command info_command();
Command matmul_command();
Command moving_average_command();
Command rank_filter_command();
Command recurrence_command();
Command reduce_command();
Command rolling_command();
Command scan_command();
Command separable_filter_command();
Command stencil_command();
Command transpose_command();

/// The kernel library's subcommands, in the help's order.
inline std::vector<Command> library_commands() {
  return {matmul_command(),
          transpose_command(),
          moving_average_command(),
          stencil_command(),
          gaussian_filter_command(),
          separable_filter_command(),
          rank_filter_command(),
          rolling_command(),
          scan_command(),
          ewma_command(),
          recurrence_command(),
          reduce_command(),
          add_command(),
          info_command()};
}

}  // namespace smemkit::cli
