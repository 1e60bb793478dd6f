#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <utility>
#include <vector>

#include "arguments.hpp"
#include "bindings.hpp"
#include "gil.hpp"
#include "operand.hpp"
#include "ops/for_ndimage.hpp"
#include "ops/split_stages.hpp"
#include "streaming/streaming.hpp"

namespace smemkit::python {
namespace {

using ops::BoundOp;

constexpr std::chrono::milliseconds kSignalInterval{50};

std::vector<ArraySpec> specs_in(const nb::list& specs) {
  std::vector<ArraySpec> copies;
  copies.reserve(specs.size());
  for (const nb::handle spec : specs) copies.push_back(nb::cast<const ArraySpec&>(spec));
  return copies;
}

std::vector<View> views_in(const nb::list& operands) {
  std::vector<View> views;
  views.reserve(operands.size());
  for (const nb::handle operand : operands) views.push_back(nb::cast<const Operand&>(operand).view);
  return views;
}

void run(const BoundOp& op, const nb::list& inputs, const Operand& out) {
  require_writable(op.name, out.view);
  const std::vector<View> views = views_in(inputs);
  const uintptr_t stream = nb::cast<const Operand&>(inputs[0]).stream;
  const WithoutGil released(WithoutGil::for_call(op.name, out.view.device()));
  op.apply(views, out.view, reinterpret_cast<CUstream_st*>(stream));
}

void run_in_pieces(const BoundOp& op, const nb::list& inputs, const Operand& out, int device,
                   std::optional<std::size_t> limit_bytes) {
  require_writable(op.name, out.view);
  const std::vector<View> views = views_in(inputs);
  WithoutGil released;
  auto last_look = std::chrono::steady_clock::now();
  const auto look_for_signals = [&](double /*done*/) {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_look < kSignalInterval) return;
    last_look = now;
    released.check_signals();
  };
  streaming::run(op, views, out.view,
                 streaming::settings_for(device_at(device), limit_bytes, look_for_signals));
}

void bind_splits(nb::module_& module) {
  using ops::CarrySplit, ops::CombineSplit, ops::HaloSplit, ops::Split, ops::Stages;
  nb::class_<ops::MapSplit>(module, "MapSplit");  // NOLINT(bugprone-unused-raii)
  nb::class_<HaloSplit>(module, "HaloSplit")
      .def_prop_ro("before", [](const HaloSplit& self) { return tuple_of(self.before); })
      .def_prop_ro("after", [](const HaloSplit& self) { return tuple_of(self.after); })
      .def_ro("wrapped_axes", &HaloSplit::wrapped_axes)
      .def_ro("steps", &HaloSplit::steps)
      .def("with_steps",
           [](const HaloSplit& self, int64_t steps) { return self.with_steps(steps); });
  nb::class_<CarrySplit>(module, "CarrySplit")
      .def_ro("axis", &CarrySplit::axis)
      .def_ro("reverse", &CarrySplit::reverse)
      .def_ro("state_bytes", &CarrySplit::state_bytes);
  nb::class_<CombineSplit>(module, "CombineSplit")
      .def_ro("axes", &CombineSplit::axes)
      .def_ro("state_bytes", &CombineSplit::state_bytes)
      .def_ro("fits_any_device", &CombineSplit::fits_any_device)
      .def_prop_ro("part_dtype", [](const CombineSplit& self) -> std::optional<std::string_view> {
        if (!self.part_dtype) return {};
        return name_of(*self.part_dtype);
      });
  nb::class_<Split>(module, "Split")
      .def_ro("extents", &Split::extents)
      .def_ro("inputs", &Split::inputs)
      .def_ro("out", &Split::out)
      .def_ro("kind", &Split::kind);

  nb::class_<Stages>(module, "Stages")
      .def("__init__",
           [](Stages* self, const BoundOp& op, const nb::list& whole, int device) {
             new (self) Stages(op, specs_in(whole), device_at(device));
           })
      .def("to_states",
           [](const Stages& self, const std::vector<std::pair<int64_t, int64_t>>& ranges) {
             ops::Box box;
             for (const auto& [start, size] : ranges) box.push_back({start, size});
             return self.to_states(box);
           })
      .def("merge", &Stages::merge)
      .def("finish", &Stages::finish)
      .def("resume", &Stages::resume);
}

}  // namespace

void bind_calls(nb::module_& module) {
  nb::class_<BoundOp>(module, "Op")
      .def_ro("name", &BoundOp::name)
      .def_ro("works_in_place", &BoundOp::works_in_place)
      .def("result",
           [](const BoundOp& self, const nb::list& inputs) {
             const ArraySpec result = self.result(specs_in(inputs));
             return nb::make_tuple(tuple_of(result.shape), name_of(result.dtype));
           })
      .def("split", [](const BoundOp& self, const nb::list& inputs,
                       int device) { return self.split(specs_in(inputs), device_at(device)); })
      .def("without_spare_array", &ops::without_spare_array)
      .def("run", &run)
      .def("run_in_pieces", &run_in_pieces, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  bind_splits(module);
}

}  // namespace smemkit::python
