#include <array>
#include <iostream>
#include <smemkit/smemkit.hpp>

int main() {
  const std::array<float, 4> matrix{1, 2, 3, 4};
  std::array<float, 4> square{};
  const smemkit::View in{matrix.data(), {2, 2}};
  smemkit::matmul(in, in, {square.data(), {2, 2}});
  for (const float value : square) std::cout << value << ' ';

  try {
    smemkit::scan_result(in.spec(), {.axis = 2});
  } catch (const smemkit::Error&) {
    std::cout << "refused\n";
  }
}
