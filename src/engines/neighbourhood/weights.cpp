#include "backend/visit_dtype.hpp"
#include "engines/neighbourhood/stencil_problem.hpp"

namespace smemkit {

std::vector<double> read_weights(const View& weights) {
  std::vector<double> values(weights.size());
  visit_real<Float16, BFloat16>(weights.dtype(), [&]<class T>(std::type_identity<T>) {
    using Wide = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
    for (int64_t index = 0; index < weights.size(); ++index) {
      int64_t offset = 0;
      int64_t rest = index;
      for (int axis = weights.rank() - 1; axis >= 0; --axis) {
        offset += rest % weights.shape()[axis] * weights.strides()[axis];
        rest /= weights.shape()[axis];
      }
      values[index] =
          static_cast<double>(static_cast<Wide>(static_cast<const T*>(weights.data())[offset]));
    }
  });
  return values;
}

}  // namespace smemkit
