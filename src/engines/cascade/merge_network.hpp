#pragma once

namespace smemkit::cascade {

/// Batcher's odd-even merge of two sorted lists, which lie on neighbouring wires. As a table, it
/// compiles several times faster than as a recursive template.
template <int kFirst, int kSecond>
struct MergeNetwork {
  static constexpr int kWires = kFirst + kSecond;

  /// Leaves the lesser key on its first wire.
  struct Comparator {
    int low;
    int high;
  };

  constexpr MergeNetwork() { merge(0, kFirst, kFirst, kSecond, 1, order); }

  Comparator comparators[4 * kWires]{};
  int count = 0;
  /// The wire on which each rank ends.
  int order[kWires]{};

 private:
  /// Of two lists whose wires are `step` apart.
  constexpr void merge(int a, int a_size, int b, int b_size, int step, int* wires) {
    const int size = a_size + b_size;
    if (a_size == 0 || b_size == 0) {
      for (int k = 0; k < size; ++k) wires[k] = (a_size == 0 ? b : a) + k * step;
      return;
    }
    if (size == 2) return compare(a, b, wires);
    int evens[kWires];
    int odds[kWires];
    const int odd_size = a_size / 2 + b_size / 2;
    const int even_size = size - odd_size;
    merge(a, (a_size + 1) / 2, b, (b_size + 1) / 2, 2 * step, evens);
    merge(a + step, a_size / 2, b + step, b_size / 2, 2 * step, odds);
    wires[0] = evens[0];
    wires[size - 1] = odd_size == even_size ? odds[odd_size - 1] : evens[even_size - 1];
    for (int k = 0; k < odd_size && k + 1 < even_size; ++k)
      compare(odds[k], evens[k + 1], wires + 2 * k + 1);
  }

  constexpr void compare(int low, int high, int* wires) {
    comparators[count++] = {wires[0] = low, wires[1] = high};
  }
};

}  // namespace smemkit::cascade
