#include <list>
#include <utility>

#include "backend/scratch.hpp"
#include "ops/for_ndimage.hpp"

namespace smemkit {
namespace {

/// Passes on every request but those of one size.
class RefusingAllocator final : public Allocator {
 public:
  RefusingAllocator(std::size_t refused_bytes, Allocator* next)
      : refused_bytes_(refused_bytes), next_(next) {}

  void* allocate(std::size_t bytes, Device device, CUstream_st* stream) override {
    if (bytes == refused_bytes_) return nullptr;
    return taken_.emplace_back(bytes, device, Stream(stream, next_)).data();
  }

  void deallocate(void* memory, std::size_t /*bytes*/, Device /*device*/,
                  CUstream_st* /*stream*/) noexcept override {
    taken_.remove_if([&](const Scratch& scratch) { return scratch.data() == memory; });
  }

 private:
  std::size_t refused_bytes_;
  Allocator* next_;
  std::list<Scratch> taken_;
};

}  // namespace

ops::BoundOp ops::without_spare_array(BoundOp op) {
  op.apply = [apply = std::move(op.apply)](Views in, const View& out, Stream stream) {
    RefusingAllocator allocator(out.size() * size_of(out.dtype()), stream.allocator);
    apply(in, out, Stream(stream.handle, &allocator));
  };
  return op;
}

}  // namespace smemkit
