// The kernels that a source file declares. PTX has neither their parameters' names nor templates.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace smemkit::driver {

struct KernelParameter {
  std::string name;                           // empty if it has none
  std::string type;                           // without qualifiers, `*` and extents: "unsigned int"
  std::set<std::string> template_parameters;  // those that the type names, or "auto"
  bool is_pointer = false;                    // as far as its declaration shows
  bool points_to_rows = false;                // as `float tile[][32]` does
  bool has_default = false;
  bool is_pack = false;
};

struct Signature {
  std::string scope;  // "blas::level1"; empty in the global namespace
  std::string name;
  std::vector<KernelParameter> parameters;
  std::string text;  // "template <int N> __global__ void blas::axpy(float a, float* x)"
  std::string file;  // escaped, as in a line marker
  uint32_t line = 0;
  bool is_template = false;
  bool is_defined = false;

  std::string qualified_name() const { return scope.empty() ? name : scope + "::" + name; }
};

// From the output of `nvcc -E`, in order. Instances of templates are left out.
std::vector<Signature> find_signatures(std::string_view preprocessed);

}  // namespace smemkit::driver
