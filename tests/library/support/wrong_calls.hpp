#pragma once

#include <functional>

#include "smemkit/smemkit.hpp"
#include "support/backend_test.hpp"
#include "support/guarded_array.hpp"

namespace smemkit::test {

/// Hands out views of two blocks of memory, and checks that a refused call leaves both alone.
class WrongCalls : public BackendTest {
 protected:
  static constexpr int kBytes = 4096;

  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped()) return;
    blocks_.emplace_back(ArraySpec{DType::kUInt8, {kBytes}}, device(), Values(kBytes, 0));
    blocks_.emplace_back(ArraySpec{DType::kUInt8, {kBytes}}, device(), Values(kBytes, 7));
  }

  [[nodiscard]] View in(const Dims& shape, DType dtype = DType::kFloat32) const {
    return {blocks_[0].view().data(), dtype, shape, device()};
  }
  [[nodiscard]] View out(const Dims& shape, DType dtype = DType::kFloat32, const Dims& strides = {},
                         int first_byte = 0) const {
    return {static_cast<std::byte*>(blocks_[1].view().mutable_data()) + first_byte, dtype, shape,
            device(), strides};
  }

  /// The message must start with `start`.
  void refuses(const std::string& start, const std::function<void()>& call,
               Error::Kind kind = Error::Kind::kInvalidArgument) const {
    SCOPED_TRACE(start);
    try {
      call();
      ADD_FAILURE() << "it did not throw";
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), kind);
      EXPECT_TRUE(std::string_view(error.what()).starts_with(start)) << error.what();
    }
    for (const GuardedArray& block : blocks_) EXPECT_TRUE(block.is_unchanged());
  }

 private:
  std::vector<GuardedArray> blocks_;
};

}  // namespace smemkit::test
