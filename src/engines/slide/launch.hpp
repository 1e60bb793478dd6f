#pragma once

#include "engines/slide/columns_plan.hpp"
#include "engines/slide/job.hpp"

namespace smemkit {

// Each queues its kernel for an operator that is chosen at run time.
void launch_slide(const SlideJob& job, const operators::WindowChoice& choice, DType working,
                  Stream stream);
void launch_slide(const ColumnsJob& job, const operators::WindowChoice& choice, DType working,
                  Stream stream);

}  // namespace smemkit
